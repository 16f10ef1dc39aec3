//! Matrix products, cut into tasks for the threads.

use std::ops::Range;

use whosenorm_model::LoraWeights;

use super::blocks::{GROUP_ROWS, WeightBlock};
use super::input::Input;
use super::lanes::{LANES, Lanes, Panels};
use super::matrix::{Matrix, Storage};
use super::simd::products;
use super::threads::for_each;
use super::vectorize::vectorized;

/// Rows in one task. They stay in cache while its panels of tokens pass over them.
pub const TASK_ROWS: usize = 32;
/// Panels in one task. They stay in the second-level cache for the next.
const TASK_PANELS: usize = 128 / LANES;

#[derive(Default)]
pub struct Scratch {
    floats: Vec<f32>,
    groups: [Vec<WeightBlock>; TASK_ROWS / GROUP_ROWS],
}

impl Matrix {
    pub fn times<'a>(&'a self, input: &'a Input) -> Product<'a> {
        let reduced = self.lora.as_ref().map(|LoraWeights { rank, a, b }| {
            let a = Vec::from_iter(a.chunks(self.columns));
            let mut reduced = Panels::zeros(input.floats.tokens, *rank);
            reduced.update(|at, out| (products().dot_rows)(&a, input.floats.panel(at), out));
            (b.chunks(*rank).collect(), reduced)
        });
        Product { matrix: self, input, reduced }
    }

    /// Fills the first columns of `out` with the products of these rows, times `scale`. The first row
    /// is a multiple of [`TASK_ROWS`].
    pub fn apply(&self, rows: Range<usize>, input: &Input, scale: f32, out: &mut Panels) {
        assert!(rows.start.is_multiple_of(TASK_ROWS));
        let product = self.times(input);
        for_each(Task::all(out, &[rows.len()]), |scratch, mut task| {
            task.row += rows.start;
            product.write(
                &mut task,
                scratch,
                #[inline(always)]
                |_, product| product * Lanes::splat(scale),
            );
        });
    }
}

/// The part of an output that a few of a matrix's rows give for a few panels.
pub struct Task<'a> {
    /// Which of the matrices, whose outputs lie side by side.
    pub matrix: usize,
    row: usize,
    panels: Range<usize>,
    out: [&'a mut [Lanes]; TASK_PANELS],
}

impl<'a> Task<'a> {
    /// For matrices with these numbers of rows.
    pub fn all(out: &'a mut Panels, heights: &[usize]) -> Vec<Self> {
        let (mut tasks, mut rests) = (Vec::new(), Vec::from_iter(out.panels_mut()));
        for (first, rests) in (0..).step_by(TASK_PANELS).zip(rests.chunks_mut(TASK_PANELS)) {
            for (matrix, &height) in heights.iter().enumerate() {
                tasks.extend((0..height).step_by(TASK_ROWS).map(|row| {
                    let out = std::array::from_fn(|at| {
                        let rest = rests.get_mut(at);
                        let rows = ..TASK_ROWS.min(height - row);
                        rest.and_then(|rest| rest.split_off_mut(rows)).unwrap_or_default()
                    });
                    Self { matrix, row, panels: first..first + rests.len(), out }
                }));
            }
        }
        tasks
    }
}

/// A matrix times an input, which is worked out task by task.
pub struct Product<'a> {
    matrix: &'a Matrix,
    input: &'a Input<'a>,
    /// The rows of the adapter's B, and A times the input.
    reduced: Option<(Vec<&'a [f32]>, Panels)>,
}

impl Product<'_> {
    /// `combine` takes what the output held and the product, and gives what it holds next.
    pub fn write(
        &self,
        task: &mut Task,
        scratch: &mut Scratch,
        combine: impl Fn(Lanes, Lanes) -> Lanes,
    ) {
        let (rows, first_panel) = (task.row..task.row + task.out[0].len(), task.panels.start);
        self.multiply(rows, task.panels.clone(), scratch, &mut |panel, sums| {
            if let Some((b, reduced)) = &self.reduced {
                let mut added = [Lanes::ZERO; TASK_ROWS];
                (products().dot_rows)(&b[task.row..], reduced.panel(panel), &mut added);
                sums.iter_mut().zip(added).for_each(|(sum, added)| *sum = *sum + added);
            }
            vectorized(
                #[inline(always)]
                || {
                    for (old, &new) in task.out[panel - first_panel].iter_mut().zip(&*sums) {
                        *old = combine(*old, new);
                    }
                },
            );
        });
    }

    /// Hands `take` each panel's number, and its products with these rows.
    fn multiply(
        &self,
        rows: Range<usize>,
        panels: Range<usize>,
        scratch: &mut Scratch,
        take: &mut dyn FnMut(usize, &mut [Lanes; TASK_ROWS]),
    ) {
        let (Self { matrix, input, .. }, mut sums) = (self, [Lanes::ZERO; TASK_ROWS]);
        if let Storage::Packed(packed, product) = &matrix.storage {
            let mut groups = [&[][..]; TASK_ROWS / GROUP_ROWS];
            let firsts = rows.clone().step_by(GROUP_ROWS);
            for ((group, row), scratch) in groups.iter_mut().zip(firsts).zip(&mut scratch.groups) {
                *group = packed.group(row, scratch);
            }
            let groups = &groups[..rows.len().div_ceil(GROUP_ROWS)];
            for at in panels {
                for (group, sums) in groups.iter().zip(sums.as_chunks_mut().0) {
                    (product.multiply)(group, &input.rounded[at], sums);
                }
                take(at, &mut sums);
            }
        } else {
            matrix.decode_rows(rows, &mut scratch.floats);
            let rows: Vec<&[f32]> = scratch.floats.chunks(matrix.columns).collect();
            for at in panels {
                (products().dot_rows)(&rows, input.floats.panel(at), &mut sums);
                take(at, &mut sums);
            }
        }
    }
}
