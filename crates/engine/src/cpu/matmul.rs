//! Matrix products. Weights stay in their file's format, and are unpacked a few rows at a time.

use std::ops::Range;

use bytemuck::Zeroable;
use whosenorm_api::Result;
use whosenorm_model::{Format, LoraWeights, Tensor};

use super::input::{BLOCK, Input};
use super::lanes::{LANES, Lanes, Panels, for_each, vectorized};
use super::simd::products;
use super::tiles::{TILE_ROWS, WeightBlock};

/// Rows unpacked at a time. They stay in cache while every panel of tokens passes over them.
const BLOCK_ROWS: usize = 24;

pub struct Matrix {
    pub rows: usize,
    columns: usize,
    format: Format,
    bytes: Vec<u8>,
    pub lora: Option<LoraWeights>,
}

impl Matrix {
    pub fn load(tensor: &Tensor) -> Result<Self> {
        Ok(Self {
            rows: tensor.rows,
            columns: tensor.columns,
            format: tensor.format,
            bytes: tensor.read_all()?,
            lora: None,
        })
    }

    /// It must be a matrix of 32-bit floats.
    pub fn set_floats(&mut self, values: &[f32]) {
        self.bytes.copy_from_slice(bytemuck::cast_slice(values));
    }

    fn row_bytes(&self, first: usize, count: usize) -> &[u8] {
        let width = self.format.row_bytes(self.columns);
        &self.bytes[first * width..][..count * width]
    }

    pub fn decode_rows(&self, first: usize, count: usize, out: &mut Vec<f32>) {
        out.resize(count * self.columns, 0.0);
        vectorized(
            #[inline(always)]
            || self.format.decode(self.row_bytes(first, count), out),
        );
    }

    /// Each tile of rows is stored block by block, in the order that the product reads it.
    fn widen_rows(&self, first: usize, count: usize, out: &mut Vec<[WeightBlock; TILE_ROWS]>) {
        let blocks = self.columns / BLOCK;
        out.resize(count.div_ceil(TILE_ROWS) * blocks, Zeroable::zeroed());
        vectorized(
            #[inline(always)]
            || {
                for row in 0..count {
                    self.format.levels(
                        self.row_bytes(first + row, 1),
                        out[row / TILE_ROWS * blocks..].iter_mut(),
                        #[inline(always)]
                        |tile, levels, scale| tile[row % TILE_ROWS] = WeightBlock { levels, scale },
                    );
                }
            },
        );
    }

    /// The adapter's weights, and A times the input.
    fn reduced(&self, input: &Panels) -> Option<(&LoraWeights, Panels)> {
        let lora = self.lora.as_ref()?;
        let mut reduced = Panels::zeros(input.panels().len() * LANES, lora.rank);
        reduced.update(|at, out| (products().floats)(&lora.a, input.panel(at), out));
        Some((lora, reduced))
    }

    /// Multiplies `input` by one row for each of `columns`, from `first_row` on. `combine` takes what
    /// `out` held there and the product, and gives what it holds next.
    pub fn apply(
        &self,
        first_row: usize,
        input: &Input,
        (out, columns): (&mut Panels, Range<usize>),
        combine: impl Fn(Lanes, Lanes) -> Lanes + Sync,
    ) {
        let mut tasks: Vec<(usize, Vec<&mut [Lanes]>)> = (0..columns.len())
            .step_by(BLOCK_ROWS)
            .map(|row| (first_row + row, Vec::new()))
            .collect();
        for panel in out.panels_mut() {
            for ((_, parts), part) in
                tasks.iter_mut().zip(panel[columns.clone()].chunks_mut(BLOCK_ROWS))
            {
                parts.push(part);
            }
        }
        let reduced = self.reduced(input.floats);
        let store = |row: usize, panel: usize, part: &mut [Lanes], sums: &mut [Lanes]| {
            if let Some((LoraWeights { rank, b, .. }, reduced)) = &reduced {
                let mut added = [Lanes::ZERO; BLOCK_ROWS];
                let b = &b[row * rank..][..part.len() * rank];
                (products().floats)(b, reduced.panel(panel), &mut added[..part.len()]);
                sums.iter_mut().zip(added).for_each(|(sum, added)| *sum = *sum + added);
            }
            vectorized(
                #[inline(always)]
                || {
                    for (old, &new) in part.iter_mut().zip(&*sums) {
                        *old = combine(*old, new);
                    }
                },
            );
        };
        if let Some(multiply) = products().integers.filter(|_| self.format.has_whole_levels()) {
            let (input, blocks) = (input.rounded(), self.columns / BLOCK);
            for_each(tasks, |weights, (row, parts)| {
                self.widen_rows(row, parts[0].len(), weights);
                let mut sums = [[Lanes::ZERO; TILE_ROWS]; BLOCK_ROWS / TILE_ROWS];
                for (at, (panel, part)) in input.iter().zip(parts).enumerate() {
                    for (tile, sums) in weights.chunks(blocks).zip(&mut sums) {
                        multiply(tile, panel, sums);
                    }
                    store(row, at, part, sums.as_flattened_mut());
                }
            });
        } else {
            let input = input.floats;
            for_each(tasks, |weights, (row, parts)| {
                self.decode_rows(row, parts[0].len(), weights);
                let mut sums = [Lanes::ZERO; BLOCK_ROWS];
                for (at, (panel, part)) in input.panels().zip(parts).enumerate() {
                    (products().floats)(weights, panel, &mut sums[..part.len()]);
                    store(row, at, part, &mut sums);
                }
            });
        }
    }
}
