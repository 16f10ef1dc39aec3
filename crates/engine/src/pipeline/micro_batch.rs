//! Cuts a batch into runs of rows that go through the stages one after another.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::forest::{Forest, Readout, Target};
use crate::kv_cache::{Batch, Source};

pub struct MicroBatch {
    pub plan: Plan,
    /// The positions of its scored rows and of its targets among the whole forest's.
    slots: Vec<usize>,
    targets: Vec<usize>,
}

/// A [`Batch`] that can be sent to another thread. Its forest has only its own rows and their ancestors.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    forest: Forest,
    /// For each row, the cell that has it, or [`COMPUTED`].
    #[serde(with = "whosenorm_api::packed")]
    sources: Vec<u32>,
    #[serde(with = "whosenorm_api::packed")]
    stores: Vec<[u32; 2]>,
    cells: usize,
}

const COMPUTED: u32 = u32::MAX;

impl Plan {
    pub fn batch(&self) -> Batch<'_> {
        let (mut computed, mut sources) = (Vec::new(), Vec::new());
        for (row, &cell) in (0..).zip(&self.sources) {
            let position = computed.len() as u32;
            sources.push(if cell == COMPUTED {
                Source::Computed(position)
            } else {
                Source::Cached(cell)
            });
            computed.extend((cell == COMPUTED).then_some(row));
        }
        Batch::new(&self.forest, computed, sources, self.stores.clone(), self.cells)
    }
}

impl MicroBatch {
    pub fn split(batch: &Batch, size: usize) -> Vec<Self> {
        let (count, size) = (batch.computed.len() as u32, size as u32);
        let firsts = (0..count).step_by(size as usize);
        firsts.map(|first| Self::of(batch, first..count.min(first + size))).collect()
    }

    pub fn is_scored(&self) -> bool {
        !self.slots.is_empty()
    }

    /// `positions` are among the batch's computed rows. A row that a later micro-batch sees is kept
    /// in a spare cell. At each cut, those rows are one path, so there is one spare cell for each depth.
    fn of(batch: &Batch, positions: Range<u32>) -> Self {
        let whole = batch.forest;
        let own = &batch.computed[positions.start as usize..positions.end as usize];
        let (first, last) = (own[0], own[own.len() - 1]);
        let mut rows = whole.rows_to(first);
        rows.extend(first + 1..=last);
        let spare_cell = |row: u32| batch.cells as u32 + whole.depths[row as usize];
        let source = |&row: &u32| match batch.sources[row as usize] {
            Source::Cached(cell) => cell,
            Source::Computed(_) if row < first => spare_cell(row),
            Source::Computed(_) => COMPUTED,
        };
        let next = batch.computed.get(positions.end as usize);
        let seen_later = (0..)
            .zip(own)
            .filter(|(_, row)| next.is_some_and(|&next| next < whole.ends[**row as usize]));
        let kept = batch.stores.iter().filter(|[position, _]| positions.contains(position));
        let stores = (kept.map(|&[position, cell]| [position - positions.start, cell]))
            .chain(seen_later.map(|(position, &row)| [position, spare_cell(row)]))
            .collect();
        let is_cut = own.len() < batch.computed.len();
        let spare_cells = whole.depths.iter().max().filter(|_| is_cut).map_or(0, |depth| depth + 1);

        let slots: Vec<usize> = (0..batch.scored.len())
            .filter(|&slot| positions.contains(&batch.scored[slot]))
            .collect();
        let own_target = |(at, target): (usize, &Target)| {
            let slot = slots.binary_search(&(target.slot as usize)).ok()? as u32;
            Some((at, Target { slot, ..*target }))
        };
        let (targets, own_targets) =
            whole.targets.iter().enumerate().filter_map(own_target).unzip();
        let scored_rows = slots.iter().map(|&slot| whole.scored_rows[slot]);
        let plan = Plan {
            forest: Forest { targets: own_targets, ..whole.part(&rows, scored_rows) },
            sources: rows.iter().map(source).collect(),
            stores,
            cells: batch.cells + spare_cells as usize,
        };
        Self { plan, slots, targets }
    }

    /// Puts their results in the order that evaluating the whole forest gives.
    pub fn join<'a>(
        forest: &Forest,
        parts: impl Iterator<Item = (&'a Self, &'a [f32])>,
    ) -> Vec<f32> {
        let parts = parts.filter(|(_, results)| !results.is_empty());
        if let Readout::Residual(_) | Readout::Vocabulary = forest.readout {
            let mut rows = vec![&[][..]; forest.scored_rows.len()];
            for (Self { slots, .. }, results) in parts {
                let own_rows = results.chunks(results.len() / slots.len());
                slots.iter().zip(own_rows).for_each(|(&slot, row)| rows[slot] = row);
            }
            return rows.concat();
        }
        let mut readings = Vec::new();
        for (Self { targets, .. }, results) in parts {
            readings.resize(results.len() / targets.len(), vec![0.0; forest.targets.len()]);
            for (reading, own) in readings.iter_mut().zip(results.chunks(targets.len())) {
                targets.iter().zip(own).for_each(|(&at, &logprob)| reading[at] = logprob);
            }
        }
        readings.concat()
    }
}
