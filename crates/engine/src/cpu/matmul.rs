//! Matrix products. Weights stay as small as in their file, and are unpacked a few rows at a time.

use std::ops::Range;

use whosenorm_api::Result;
use whosenorm_model::{Format, LoraWeights, Tensor};

use super::blocks::{GROUP_ROWS, WeightBlock};
use super::input::Input;
use super::lanes::{LANES, Lanes, Panels};
use super::packed::Packed;
use super::simd::{IntegerProduct, products};
use super::threads::for_each;
use super::vectorize::vectorized;

/// Rows in one task. They stay in cache while its panels of tokens pass over them.
pub const TASK_ROWS: usize = 32;
/// Panels in one task. They stay in the second-level cache for the next.
const TASK_PANELS: usize = 128 / LANES;

pub struct Matrix {
    pub rows: usize,
    columns: usize,
    storage: Storage,
    pub lora: Option<LoraWeights>,
}

enum Storage {
    Packed(Packed, IntegerProduct),
    /// The file's bytes, which are multiplied as floats.
    AsStored(Format, Vec<u8>),
}

#[derive(Default)]
struct Scratch {
    floats: Vec<f32>,
    groups: [Vec<WeightBlock>; TASK_ROWS / GROUP_ROWS],
}

/// Whether weights of this format are multiplied as integers on this device.
pub fn has_integer_product(format: Format) -> bool {
    format.has_whole_levels() && products().integers.is_some()
}

impl Matrix {
    pub fn load(tensor: &Tensor) -> Result<Self> {
        let storage = match products().integers.filter(|_| has_integer_product(tensor.format)) {
            Some(product) => Storage::Packed(Packed::load(tensor)?, product),
            None => Storage::AsStored(tensor.format, tensor.read_all()?),
        };
        Ok(Self { rows: tensor.rows, columns: tensor.columns, storage, lora: None })
    }

    pub fn needs_rounded_input(&self) -> bool {
        matches!(self.storage, Storage::Packed(..))
    }

    /// It must be a matrix of 32-bit floats.
    pub fn set_floats(&mut self, values: &[f32]) {
        if let Storage::AsStored(_, bytes) = &mut self.storage {
            bytes.copy_from_slice(bytemuck::cast_slice(values));
        }
    }

    pub fn decode_rows(&self, rows: Range<usize>, out: &mut Vec<f32>) {
        out.resize(rows.len() * self.columns, 0.0);
        match &self.storage {
            Storage::Packed(packed, _) => {
                rows.zip(out.chunks_mut(self.columns))
                    .for_each(|(row, out)| packed.decode_row(row, out));
            }
            Storage::AsStored(format, bytes) => {
                let width = format.row_bytes(self.columns);
                vectorized(
                    #[inline(always)]
                    || format.decode(&bytes[rows.start * width..rows.end * width], out),
                );
            }
        }
    }

    /// The rows of the adapter's B, and A times the input.
    fn reduced(&self, input: &Panels) -> Option<(Vec<&[f32]>, Panels)> {
        let LoraWeights { rank, a, b } = self.lora.as_ref()?;
        let (a, mut reduced) =
            (Vec::from_iter(a.chunks(self.columns)), Panels::zeros(input.tokens, *rank));
        reduced.update(|at, out| (products().dot_rows)(&a, input.panel(at), out));
        Some((b.chunks(*rank).collect(), reduced))
    }

    /// Multiplies `input` by one row for each of `columns`, from `first_row` on, which is a multiple
    /// of [`TASK_ROWS`]. `combine` takes what `out` held there and the product, and gives what it
    /// holds next.
    pub fn apply(
        &self,
        first_row: usize,
        input: &Input,
        (out, columns): (&mut Panels, Range<usize>),
        combine: impl Fn(Lanes, Lanes) -> Lanes + Sync,
    ) {
        assert!(first_row.is_multiple_of(TASK_ROWS));
        let mut tasks = Vec::new();
        let mut panels: Vec<_> =
            out.panels_mut().map(|panel| panel[columns.clone()].chunks_mut(TASK_ROWS)).collect();
        for (first_panel, panels) in (0..).step_by(TASK_PANELS).zip(panels.chunks_mut(TASK_PANELS))
        {
            for row in (first_row..first_row + columns.len()).step_by(TASK_ROWS) {
                tasks.push((
                    row,
                    first_panel,
                    Vec::from_iter(panels.iter_mut().filter_map(Iterator::next)),
                ));
            }
        }
        let reduced = self.reduced(input.floats);
        for_each(tasks, |scratch, (row, first_panel, mut parts)| {
            let (rows, panels) =
                (row..row + parts[0].len(), first_panel..first_panel + parts.len());
            self.multiply(rows, (input, panels), scratch, &mut |panel, sums| {
                if let Some((b, reduced)) = &reduced {
                    let mut added = [Lanes::ZERO; TASK_ROWS];
                    (products().dot_rows)(&b[row..], reduced.panel(panel), &mut added);
                    sums.iter_mut().zip(added).for_each(|(sum, added)| *sum = *sum + added);
                }
                vectorized(
                    #[inline(always)]
                    || {
                        for (old, &new) in parts[panel - first_panel].iter_mut().zip(&*sums) {
                            *old = combine(*old, new);
                        }
                    },
                );
            });
        });
    }

    /// Hands `take` each panel's number, and its products with these rows.
    fn multiply(
        &self,
        rows: Range<usize>,
        (input, panels): (&Input, Range<usize>),
        scratch: &mut Scratch,
        take: &mut dyn FnMut(usize, &mut [Lanes; TASK_ROWS]),
    ) {
        let mut sums = [Lanes::ZERO; TASK_ROWS];
        if let Storage::Packed(packed, product) = &self.storage {
            let groups = rows.step_by(GROUP_ROWS).zip(&mut scratch.groups);
            let groups: Vec<_> = groups.map(|(row, scratch)| packed.group(row, scratch)).collect();
            for at in panels {
                for (group, sums) in groups.iter().zip(sums.as_chunks_mut().0) {
                    (product.multiply)(group, &input.rounded[at], sums);
                }
                take(at, &mut sums);
            }
        } else {
            self.decode_rows(rows, &mut scratch.floats);
            let rows: Vec<&[f32]> = scratch.floats.chunks(self.columns).collect();
            for at in panels {
                (products().dot_rows)(&rows, input.floats.panel(at), &mut sums);
                take(at, &mut sums);
            }
        }
    }
}
