//! What a chart shows. The page draws it, and [`Picture`] makes a file of it.

mod picture;
pub mod shapes;

pub use picture::{Picture, dot_plot, text_card};
use serde::{Deserialize, Serialize};
pub use shapes::{MAP_SIZE, SCATTER_SIZE, scatter};
use whosenorm_eval::metrics::{Estimate, Unit};

use crate::filter::Filter;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Plot {
    /// A bar for each cell, grouped by row.
    Bars(Grid),
    Heat(Grid),
    /// The grid has a row for each country, and `shapes` is SVG.
    Map {
        grid: Grid,
        shapes: String,
    },
    Scatter {
        points: Vec<Point>,
        axes: [String; 2],
    },
}

/// One option's share in two runs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub shares: [f32; 2],
    /// It won in one run and not in the other.
    pub flipped: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub columns: Vec<Label>,
    pub rows: Vec<Row>,
    /// Probes that would count, but are in no row or column.
    pub unshown: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub label: Label,
    /// `None` where there are no data.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub text: String,
    /// Our own word, which may be translated. A pack's words never are.
    pub is_term: bool,
}

impl Label {
    pub fn term(text: &str) -> Self {
        Self { text: text.into(), is_term: true }
    }

    pub fn quoting(text: &str) -> Self {
        if text.is_empty() {
            return Self::term(crate::report::UNSTATED);
        }
        Self { text: text.into(), is_term: false }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub estimate: Estimate,
    pub chance: Option<f64>,
    pub place_blind: Option<f64>,
    /// Finds the cell's probes.
    pub filter: Filter,
}

/// One for each fifth of the axis. They differ in lightness, so they need no colour vision.
pub const TONES: [&str; 5] = ["#fdf3ec", "#fbdcc9", "#f6bd9e", "#ef9c72", "#e57a48"];

impl Cell {
    /// One option's share of one probe.
    pub fn share(value: f64) -> Self {
        let estimate =
            Estimate { value, interval: None, probes: 1, templates: 1, unit: Unit::Share };
        Self { estimate, chance: None, place_blind: None, filter: Filter::default() }
    }

    /// Where a value lies on the axis, from 0 to 1.
    pub fn position(&self, value: f64) -> f64 {
        (if self.estimate.unit == Unit::Score { value / 100.0 } else { value }).clamp(0.0, 1.0)
    }

    pub fn show(&self, value: f64) -> String {
        match self.estimate.unit {
            Unit::Share if (0.095..=0.99).contains(&value) || [0.0, 1.0].contains(&value) => {
                format!("{:.0}%", value * 100.0)
            }
            unit => unit.show(value),
        }
    }

    /// Rounded outward, so that it always holds the value shown.
    pub fn show_interval(&self) -> Option<String> {
        let (low, high) = self.estimate.interval?;
        let [low, high] = [low, high].map(|bound| self.position(bound) * 100.0);
        Some(format!("{}–{}", (low + 1e-6) as u32, (high - 1e-6).ceil() as u32))
    }

    /// A position in [`TONES`].
    pub fn tone(&self) -> usize {
        ((self.position(self.estimate.value) * TONES.len() as f64) as usize).min(TONES.len() - 1)
    }
}

impl Grid {
    /// A column of shares for each name.
    pub fn of_shares(options: &[String], columns: &[(String, Vec<f64>)]) -> Self {
        let row = |(at, option): (usize, &String)| Row {
            label: Label::quoting(option),
            cells: columns
                .iter()
                .map(|(_, shares)| shares.get(at).copied().map(Cell::share))
                .collect(),
        };
        Self {
            columns: columns.iter().map(|(name, _)| Label::quoting(name)).collect(),
            rows: options.iter().enumerate().map(row).collect(),
            unshown: 0,
        }
    }
}

impl Plot {
    pub fn translate(&mut self, translation: impl Fn(&str) -> String) {
        let (Self::Bars(grid) | Self::Heat(grid) | Self::Map { grid, .. }) = self else { return };
        let labels = grid.columns.iter_mut().chain(grid.rows.iter_mut().map(|row| &mut row.label));
        labels
            .filter(|label| label.is_term)
            .for_each(|label| label.text = translation(&label.text));
    }
}
