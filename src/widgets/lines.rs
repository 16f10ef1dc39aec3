//! A small line chart, over steps or layers that are counted from 1.

use leptos::prelude::*;

use super::dots::SERIES;

const LEFT: f64 = 36.0;
const TOP: f64 = 16.0;
const WIDTH: f64 = 272.0;
const HEIGHT: f64 = 124.0;

pub struct Line {
    /// It stands at the line's highest point.
    pub mark: String,
    pub values: Vec<f64>,
}

/// The axes end at `count`, and at `top` with its label.
pub fn line_chart(
    label: String,
    lines: &[Line],
    count: usize,
    (top, top_label): (f64, String),
) -> AnyView {
    let point = move |(at, value): (usize, &f64)| {
        (
            LEFT + WIDTH * at as f64 / count.saturating_sub(1).max(1) as f64,
            TOP + HEIGHT * (1.0 - value / top),
        )
    };
    let draw = |(number, line): (usize, &Line)| {
        let points: Vec<_> = line.values.iter().enumerate().map(point).collect();
        let peak = points.iter().copied().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        let points: String = points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        // Marks of lines that never leave the axis would lie on top of one another.
        let mark = (peak.1 < TOP + 0.95 * HEIGHT).then(|| line.mark.clone());
        let dashes = (number >= SERIES.len()).then_some("4 3");
        view! { <g class=SERIES[number % SERIES.len()]><polyline points=points stroke-dasharray=dashes /><text x=peak.0 y=peak.1 - 4.0>{mark}</text></g> }
    };
    let bottom = TOP + HEIGHT;
    view! {
        <svg class="lines" viewBox="0 0 320 160" role="img" aria-label=label>
            <path d=format!("M{LEFT},{TOP}v{HEIGHT}h{WIDTH}") />
            <text x=LEFT / 2.0 y=TOP + 4.0>{top_label}</text>
            <text x=LEFT / 2.0 y=bottom>"0"</text>
            <text x=LEFT y=bottom + 15.0>"1"</text>
            <text x=LEFT + WIDTH y=bottom + 15.0>{count}</text>
            {lines.iter().enumerate().map(draw).collect_view()}
        </svg>
    }
    .into_any()
}
