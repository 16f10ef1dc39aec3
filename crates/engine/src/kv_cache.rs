//! Tracks which tokens' keys and values a session keeps, and so which rows of a forest need not be
//! computed.
//!
//! The cache is a trie of cells, each for one token after its prefix. This module keeps the trie, and
//! each backend keeps the cells' contents.

use std::collections::HashMap;

use whosenorm_model::graph::Graph;

use crate::forest::{Caching, Forest};

const IN_BROWSER: bool = cfg!(target_arch = "wasm32");
/// For prompts that may come again.
const PREFIX_BYTES: usize = if IN_BROWSER { 24_000_000 } else { 64_000_000 };
/// Room in addition to the texts that are being generated. A server's requests take turns, so texts
/// that are not in this step may be in the next.
const OTHER_TEXTS_BYTES: usize = if IN_BROWSER { PREFIX_BYTES } else { 200_000_000 };
const MOST_BYTES: usize = 2_000_000_000;
/// A GPU thread may loop over every cell, and lavapipe stops a loop at 65,535 iterations.
const MOST_CELLS: usize = 60_000;
/// The parent of a text's first token.
const ROOT: u32 = u32::MAX;

fn cell_bytes(graph: &Graph) -> usize {
    graph.attentions().map(|attention| 4 * attention.kv_width()).sum::<usize>().max(1)
}

/// The most tokens that any backend's cache holds for this model.
pub fn capacity(graph: &Graph) -> usize {
    (MOST_BYTES / cell_bytes(graph)).min(MOST_CELLS)
}

#[derive(Clone, Copy)]
struct Cell {
    /// Never less than a descendant's, so that evicting the oldest cells leaves a valid trie.
    last_used: u64,
    /// Decoding may sum in another order. Only decoding reads such a cell, so that a score never
    /// depends on what was asked before.
    is_decoded: bool,
}

pub struct KvCache {
    /// By the parent's cell and the token.
    trie: HashMap<(u32, u32), u32>,
    cells: Vec<Cell>,
    free: Vec<u32>,
    clock: u64,
    cell_bytes: usize,
    capacity: usize,
}

/// Where a row's keys and values are during a pass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    /// A position among the rows that are computed.
    Computed(u32),
    Cached(u32),
}

/// A forest, less what the cache already holds.
pub struct Batch<'a> {
    pub forest: &'a Forest,
    /// The forest's rows that are computed. Activations have a row for each.
    pub computed: Vec<u32>,
    /// For each of the forest's rows.
    pub sources: Vec<Source>,
    /// Each slot's position among the computed rows.
    pub scored: Vec<u32>,
    /// Positions among the computed rows, each with the cell that is to keep it.
    pub stores: Vec<[u32; 2]>,
    /// How many cells the backend must have room for.
    pub cells: usize,
}

impl<'a> Batch<'a> {
    pub fn new(
        forest: &'a Forest,
        computed: Vec<u32>,
        sources: Vec<Source>,
        stores: Vec<[u32; 2]>,
        cells: usize,
    ) -> Self {
        let position = |row: &u32| computed.partition_point(|other| other < row) as u32;
        let scored = forest.scored_rows.iter().map(position).collect();
        Self { forest, computed, sources, scored, stores, cells }
    }

    /// The computed rows' tokens, as they are embedded.
    pub fn tokens(&self) -> Vec<u32> {
        self.pick(&self.forest.tokens).into_iter().map(|id| self.forest.token(id)).collect()
    }

    /// The computed rows' entries, from a list that has one for each of the forest's rows.
    pub fn pick(&self, by_row: &[u32]) -> Vec<u32> {
        self.computed.iter().map(|&row| by_row[row as usize]).collect()
    }
}

impl KvCache {
    pub fn new(graph: &Graph, device_capacity: usize) -> Self {
        let (cell_bytes, capacity) = (cell_bytes(graph), capacity(graph).min(device_capacity));
        Self {
            trie: HashMap::new(),
            cells: Vec::new(),
            free: Vec::new(),
            clock: 0,
            cell_bytes,
            capacity,
        }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn holds(&self, tokens: &[u32]) -> bool {
        tokens
            .iter()
            .try_fold(ROOT, |parent, &token| self.trie.get(&(parent, token)).copied())
            .is_some()
    }

    pub fn is_large(&self) -> bool {
        self.cells.len() > OTHER_TEXTS_BYTES / self.cell_bytes
    }

    pub fn clear(&mut self) {
        (self.trie, self.cells, self.free) = Default::default();
    }

    /// The cache is updated at once, so the backend must then carry out the batch's `stores`.
    pub fn plan<'a>(&mut self, forest: &'a Forest) -> Batch<'a> {
        let rows = forest.tokens.len();
        let mut is_scored = vec![false; rows];
        forest.scored_rows.iter().for_each(|&row| is_scored[row as usize] = true);
        let (mut cells, mut is_stale) = (vec![None; rows], vec![false; rows]);
        if forest.caching != Caching::Off {
            self.clock += 1;
            self.look_up(forest, &mut cells, &mut is_stale);
            self.allocate(forest, &is_scored, &mut cells, &mut is_stale);
        }
        let (mut computed, mut sources, mut stores) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..rows {
            // The cache has no hidden states, so a scored row is computed even if it is there.
            if let Some(cell) = cells[row].filter(|_| !is_stale[row] && !is_scored[row]) {
                sources.push(Source::Cached(cell));
                continue;
            }
            let position = computed.len() as u32;
            stores.extend(cells[row].filter(|_| is_stale[row]).map(|cell| [position, cell]));
            sources.push(Source::Computed(position));
            computed.push(row as u32);
        }
        let is_decoded = matches!(forest.caching, Caching::Decode(_));
        stores.iter().for_each(|&[_, cell]| self.cells[cell as usize].is_decoded = is_decoded);
        Batch::new(forest, computed, sources, stores, self.cells.len())
    }

    fn look_up(&mut self, forest: &Forest, cells: &mut [Option<u32>], is_stale: &mut [bool]) {
        for row in 0..cells.len() {
            cells[row] = key(forest, cells, row).and_then(|key| self.trie.get(&key).copied());
            if let Some(cell) = cells[row].map(|cell| &mut self.cells[cell as usize]) {
                cell.last_used = self.clock;
                is_stale[row] = cell.is_decoded && !matches!(forest.caching, Caching::Decode(_));
            }
        }
    }

    /// Gives cells to the prompts' new rows, as far as there is room.
    fn allocate(
        &mut self,
        forest: &Forest,
        is_scored: &[bool],
        cells: &mut [Option<u32>],
        is_stale: &mut [bool],
    ) {
        let is_generating = forest.caching != Caching::Prefixes;
        let mut is_wanted = vec![true; cells.len()];
        for row in 0..cells.len() {
            is_wanted[row] = is_generating
                || forest.parent(row).is_none_or(|parent| is_wanted[parent] && !is_scored[parent]);
        }
        let new: Vec<usize> =
            (0..cells.len()).filter(|&row| is_wanted[row] && cells[row].is_none()).collect();
        let budget = match forest.caching {
            Caching::Prefill(tokens) | Caching::Decode(tokens) => {
                tokens + OTHER_TEXTS_BYTES / self.cell_bytes
            }
            _ => PREFIX_BYTES / self.cell_bytes,
        };
        let budget = budget.max(self.cells.len()).min(self.capacity);
        self.evict((self.trie.len() + new.len()).saturating_sub(budget));
        for row in new.into_iter().take(budget - self.trie.len()) {
            let Some(key) = key(forest, cells, row) else { continue };
            let cell = self.free.pop().unwrap_or(self.cells.len() as u32);
            let fresh = Cell { last_used: self.clock, is_decoded: false };
            self.cells.resize(self.cells.len().max(cell as usize + 1), fresh);
            self.cells[cell as usize] = fresh;
            self.trie.insert(key, cell);
            (cells[row], is_stale[row]) = (Some(cell), true);
        }
    }

    /// Frees at least this many of the cells that were used longest ago, but none of this batch's.
    fn evict(&mut self, count: usize) {
        let ages = self.trie.values().map(|&cell| self.cells[cell as usize].last_used);
        let mut ages: Vec<u64> = ages.filter(|&age| count > 0 && age < self.clock).collect();
        ages.sort_unstable();
        let Some(&newest) = ages[..count.min(ages.len())].last() else { return };
        let evicted =
            self.trie.extract_if(|_, cell| self.cells[*cell as usize].last_used <= newest);
        self.free.extend(evicted.map(|(_, cell)| cell));
    }
}

/// A row's place in the trie, if its parent has a cell.
fn key(forest: &Forest, cells: &[Option<u32>], row: usize) -> Option<(u32, u32)> {
    Some((forest.parent(row).map_or(Some(ROOT), |parent| cells[parent])?, forest.tokens[row]))
}

#[cfg(test)]
mod tests {
    use whosenorm_model::tokenizer::Sequence;

    use super::*;
    use crate::forest::BatchLimits;
    use crate::forest::pack_sequences;

    /// How many rows are computed to score the last of these tokens.
    fn computed(cache: &mut KvCache, tokens: &[u32], caching: Caching) -> usize {
        let sequence = Sequence { tokens: tokens.into(), first_scored: tokens.len() - 1 };
        let limits = BatchLimits { preferred: 99, most: 99 };
        cache.plan(&pack_sequences(&[sequence], limits, caching)[0]).computed.len()
    }

    #[test]
    fn a_prefix_is_computed_once_and_the_oldest_makes_room() {
        let cache = &mut KvCache::new(&Graph::default(), 8);
        assert_eq!(computed(cache, &[1, 2, 3, 4, 0], Caching::Prefixes), 4);
        assert_eq!(computed(cache, &[1, 2, 3, 5, 0], Caching::Prefixes), 1);
        assert_eq!(computed(cache, &[1, 2, 3, 5, 0], Caching::Off), 4);
        assert_eq!(computed(cache, &[6, 7, 8, 9, 0], Caching::Prefixes), 4);
        assert_eq!(
            [[1, 2, 3, 4], [1, 2, 3, 5], [6, 7, 8, 9]].map(|text| cache.holds(&text)),
            [false, true, true]
        );
        assert_eq!(computed(cache, &[9; 21], Caching::Prefixes), 20);
        assert!(cache.holds(&[9; 8]) && cache.cells.len() == 8);
    }

    #[test]
    fn decoding_computes_one_row_a_step_and_scoring_does_not_read_its_cells() {
        let cache = &mut KvCache::new(&Graph::default(), 99);
        assert_eq!(computed(cache, &[1, 2, 3, 0], Caching::Prefill(3)), 3);
        assert_eq!(computed(cache, &[1, 2, 3, 4, 0], Caching::Decode(4)), 1);
        assert_eq!(computed(cache, &[1, 2, 3, 4, 5, 0], Caching::Decode(5)), 1);
        assert_eq!(computed(cache, &[1, 2, 3, 4, 5, 6, 0], Caching::Prefixes), 3);
        assert_eq!(computed(cache, &[1, 2, 3, 4, 5, 6, 0], Caching::Prefixes), 1);
    }
}
