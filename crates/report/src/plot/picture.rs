//! A chart as an SVG file that can stand alone: with its title, its model and its caveat.

use super::shapes::{
    INK, LINE, MAP_SIZE, QUIET, SCATTER_SIZE, SERIES, line, rectangle, scatter, text,
};
use super::{Cell, Grid, Plot, TONES};
use crate::document::Chart;

const MARGIN: f64 = 24.0;
const LABELS: f64 = 200.0;
const CELL: (f64, f64) = (104.0, 56.0);

pub struct Picture<'a> {
    pub title: &'a str,
    pub plot: &'a Plot,
    /// The word for chance, in the reader's language.
    pub chance: &'a str,
    /// What each of [`TONES`] means, then the words for missing data.
    pub key: &'a [String],
    pub captions: &'a [String],
}

/// Shapes, drawn from the top down.
struct Canvas {
    shapes: String,
    width: f64,
    y: f64,
}

impl Picture<'_> {
    pub fn svg(&self) -> String {
        let width = match self.plot {
            Plot::Heat(grid) => (LABELS + grid.columns.len() as f64 * CELL.0).max(720.0),
            Plot::Map { .. } => MAP_SIZE.0,
            Plot::Bars(_) | Plot::Scatter { .. } => 720.0,
        };
        let mut canvas = Canvas { shapes: String::new(), width, y: 0.0 };
        canvas.paragraph(self.title, 20, INK);
        canvas.y += 16.0;
        match self.plot {
            Plot::Bars(grid) => canvas.bars(grid),
            Plot::Heat(grid) => {
                canvas.heat(grid, self.chance);
                canvas.key(self.key.iter().zip(TONES));
            }
            Plot::Map { grid, shapes } => {
                canvas.place(shapes, MAP_SIZE.1);
                canvas.key(self.key.iter().zip(TONES.into_iter().chain(["url(#no-data)"])));
                canvas.bars(grid);
            }
            Plot::Scatter { points, axes } => canvas.place(&scatter(points, axes), SCATTER_SIZE),
        }
        canvas.finish(self.captions)
    }
}

/// A dot for each value, on a line for its interval. Each line names its run, so colour is no key.
pub fn dot_plot(title: &str, chart: &Chart, captions: &[String]) -> String {
    const AXIS: f64 = 360.0;
    const COLOURS: [&str; 4] = ["#1a64a8", "#b85c00", "#1b7a5a", "#8a4a9e"];
    let names = chart.series.iter().map(|name| 12.0 * breadth(name)).fold(0.0, f64::max);
    let mut canvas = Canvas { shapes: String::new(), width: LABELS + AXIS + 100.0 + names, y: 0.0 };
    canvas.paragraph(title, 20, INK);
    canvas.y += 16.0;
    let x = |value: f64| LABELS + chart.position(value) * AXIS;
    for group in chart.marks.chunk_by(|a, b| a.label == b.label) {
        let label_end = canvas.y
            + canvas.label((LABELS - 12.0, canvas.y + 14.0), "end", LABELS - 12.0, &group[0].label);
        for mark in group {
            let (y, colour) = (canvas.y + 10.0, COLOURS[mark.series % COLOURS.len()]);
            let shapes = [
                Some(line([LABELS, y, LABELS + AXIS, y], "#d9d5cc", 1.0)),
                mark.chance
                    .map(|chance| line([x(chance), y - 9.0, x(chance), y + 9.0], "#555c66", 1.5)),
                mark.interval.map(|(low, high)| line([x(low), y, x(high), y], colour, 3.0)),
                Some(format!(
                    r#"<circle cx="{:.1}" cy="{y:.1}" r="5" fill="{colour}"/>"#,
                    x(mark.value)
                )),
                Some(text((LABELS + AXIS + 64.0, y + 4.0), "end", 13, INK, &mark.shown)),
                chart
                    .series
                    .get(mark.series)
                    .map(|name| text((LABELS + AXIS + 76.0, y + 4.0), "start", 12, colour, name)),
            ];
            canvas.shapes.extend(shapes.into_iter().flatten());
            canvas.y += 18.0;
        }
        canvas.y = canvas.y.max(label_end) + 10.0;
    }
    canvas.finish(captions)
}

/// Roughly, in ems. A file cannot measure its reader's font.
fn breadth(text: &str) -> f64 {
    text.chars().map(|c| if c >= '\u{2e80}' { 1.0 } else { 0.58 }).sum()
}

fn wrapped(text: &str, ems: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in text.split_inclusive(|c: char| c == ' ' || c >= '\u{2e80}') {
        match lines.last_mut() {
            Some(last) if last.is_empty() || breadth(last) + breadth(word) <= ems => *last += word,
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// A picture that is all text, of a width that suits a phone.
pub fn text_card(title: &str, paragraphs: &[String], captions: &[String]) -> String {
    let mut canvas = Canvas { shapes: String::new(), width: 400.0, y: 0.0 };
    canvas.paragraph(title, 26, SERIES[0]);
    for words in paragraphs {
        canvas.y += 12.0;
        canvas.paragraph(words, 18, INK);
    }
    canvas.finish(captions)
}

impl Canvas {
    fn finish(mut self, captions: &[String]) -> String {
        self.y += 8.0;
        captions.iter().for_each(|caption| self.paragraph(caption, 13, QUIET));
        let (width, height) = ((self.width + 2.0 * MARGIN).ceil(), (self.y + 2.0 * MARGIN).ceil());
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="system-ui,sans-serif"><rect width="100%" height="100%" fill="#fff"/><g transform="translate({MARGIN} {MARGIN})">{}</g></svg>"##,
            self.shapes
        )
    }

    fn paragraph(&mut self, words: &str, size: u8, colour: &str) {
        for words in wrapped(words, self.width / f64::from(size)) {
            self.y += f64::from(size) * 1.45;
            self.shapes += &text((0.0, self.y), "start", size, colour, &words);
        }
    }

    fn place(&mut self, shapes: &str, height: f64) {
        self.shapes += &format!(r#"<g transform="translate(0 {})">{shapes}</g>"#, self.y);
        self.y += height;
    }

    /// Gives the height that it takes.
    fn label(&mut self, (x, y): (f64, f64), anchor: &str, width: f64, words: &str) -> f64 {
        let lines = wrapped(words, width / 13.0);
        for (at, words) in lines.iter().enumerate() {
            self.shapes += &text((x, y + 16.0 * at as f64), anchor, 13, INK, words.trim_end());
        }
        16.0 * lines.len() as f64
    }

    fn key<'a>(&mut self, entries: impl Iterator<Item = (&'a String, &'a str)>) {
        let mut x = 0.0;
        for (words, colour) in entries {
            let width = 32.0 + 13.0 * breadth(words);
            if x + width > self.width {
                (x, self.y) = (0.0, self.y + 20.0);
            }
            self.shapes += &rectangle([x, self.y + 10.0, 14.0, 14.0], colour);
            self.shapes += &text((x + 20.0, self.y + 22.0), "start", 13, INK, words);
            x += width;
        }
        self.y += 36.0;
    }

    fn bars(&mut self, grid: &Grid) {
        let names = if grid.columns.len() > 1 { 170.0 } else { 0.0 };
        let length = self.width - LABELS - names - 110.0;
        for row in &grid.rows {
            let label_end = self.y
                + self.label((LABELS - 12.0, self.y + 14.0), "end", LABELS - 12.0, &row.label.text);
            for ((cell, column), colour) in
                row.cells.iter().zip(&grid.columns).zip(SERIES.iter().cycle())
            {
                let Some(cell) = cell else { continue };
                self.bar(cell, length, colour);
                if names > 0.0 {
                    self.shapes += &text(
                        (self.width - names, self.y + 14.0),
                        "start",
                        12,
                        colour,
                        &column.text,
                    );
                }
                self.y += 20.0;
            }
            self.y = self.y.max(label_end) + 8.0;
        }
    }

    fn bar(&mut self, cell: &Cell, length: f64, colour: &str) {
        let (x, y) = (|value| LABELS + cell.position(value) * length, self.y);
        let interval =
            cell.show_interval().map(|interval| format!(" ({interval})")).unwrap_or_default();
        let shapes = [
            Some(rectangle([LABELS, y + 3.0, length, 14.0], "#f1efe9")),
            Some(rectangle([LABELS, y + 3.0, x(cell.estimate.value) - LABELS, 14.0], colour)),
            cell.estimate
                .interval
                .map(|(low, high)| line([x(low), y + 10.0, x(high), y + 10.0], INK, 2.0)),
            cell.chance.map(|chance| line([x(chance), y, x(chance), y + 20.0], QUIET, 2.0)),
            Some(text(
                (LABELS + length + 8.0, y + 14.0),
                "start",
                13,
                INK,
                &(cell.show(cell.estimate.value) + &interval),
            )),
        ];
        self.shapes.extend(shapes.into_iter().flatten());
    }

    fn heat(&mut self, grid: &Grid, chance: &str) {
        let left = |column: usize| LABELS + column as f64 * CELL.0;
        let headings = grid.columns.iter().enumerate();
        let headings = headings.map(|(at, column)| {
            self.label((left(at) + CELL.0 / 2.0, self.y + 12.0), "middle", CELL.0, &column.text)
        });
        self.y += headings.fold(0.0, f64::max) + 6.0;
        for row in &grid.rows {
            self.label((LABELS - 12.0, self.y + 24.0), "end", LABELS - 12.0, &row.label.text);
            for (at, cell) in row.cells.iter().enumerate() {
                let (x, y) = (left(at) + CELL.0 / 2.0, self.y);
                let Some(cell) = cell else {
                    self.shapes += &line([x - 6.0, y + 27.0, x + 6.0, y + 27.0], LINE, 2.0);
                    continue;
                };
                let baseline = cell.chance.map(|value| format!("{chance} {}", cell.show(value)));
                self.shapes +=
                    &rectangle([left(at) + 1.0, y, CELL.0 - 2.0, CELL.1 - 2.0], TONES[cell.tone()]);
                self.shapes +=
                    &text((x, y + 18.0), "middle", 15, INK, &cell.show(cell.estimate.value));
                self.shapes += &text(
                    (x, y + 33.0),
                    "middle",
                    11,
                    INK,
                    &cell.show_interval().unwrap_or_default(),
                );
                self.shapes +=
                    &text((x, y + 47.0), "middle", 11, INK, &baseline.unwrap_or_default());
            }
            self.y += CELL.1;
        }
    }
}
