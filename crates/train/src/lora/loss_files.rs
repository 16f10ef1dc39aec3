//! The loss as a table and a plot.

use std::path::Path;

use whosenorm_api::Result;
use whosenorm_disk::write_file;
use whosenorm_report::plot::shapes::{INK, LINE, QUIET, SERIES, line, text};

pub fn write_losses(folder: &Path, losses: &[f32], caption: &str) -> Result<()> {
    let rows: String = (1..).zip(losses).map(|(step, loss)| format!("{step},{loss}\n")).collect();
    write_file(&folder.join("loss.csv"), format!("step,loss\n{rows}"))?;
    write_file(&folder.join("loss.svg"), plot(losses, caption))
}

fn plot(losses: &[f32], caption: &str) -> String {
    let top = f64::from(losses.iter().copied().fold(1.0, f32::max).ceil());
    let place = |step: usize, loss: f64| {
        (56.0 + 720.0 * step as f64 / losses.len().max(1) as f64, 340.0 - 280.0 * loss / top)
    };
    let window = losses.len().div_ceil(20).max(1);
    let title = format!(
        "Loss on the answers, in nats a token: each step, and the mean of the last {window}"
    );
    let mut shapes = text((16.0, 30.0), "start", 16, INK, &title);
    for quarter in 0..=4 {
        let (step, loss) = (losses.len() * quarter / 4, top * quarter as f64 / 4.0);
        let (x, y) = place(step, loss);
        shapes += &line([56.0, y, 776.0, y], LINE, 1.0);
        shapes += &text((48.0, y + 4.0), "end", 12, QUIET, &loss.to_string());
        shapes += &text((x, 358.0), "middle", 12, QUIET, &step.to_string());
    }
    for (window, style) in [(1, "opacity:.35"), (window, "stroke-width:2.5")] {
        let point = |step: usize| {
            let last = &losses[step.saturating_sub(window)..step];
            let (x, y) = place(step, f64::from(last.iter().sum::<f32>()) / last.len() as f64);
            format!("{x:.1},{y:.1} ")
        };
        let points: String = (1..=losses.len()).map(point).collect();
        shapes += &format!(
            r#"<polyline points="{points}" style="fill:none;stroke:{};{style}"/>"#,
            SERIES[0]
        );
    }
    shapes += &text((416.0, 378.0), "middle", 13, INK, "Step");
    shapes += &text((16.0, 404.0), "start", 12, QUIET, caption);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 420" font-family="sans-serif"><rect width="800" height="420" fill="white"/>{shapes}</svg>"#
    )
}
