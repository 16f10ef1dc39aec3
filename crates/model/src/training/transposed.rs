//! Transposed copies of frozen matrices, which take a gradient back through a product.

use std::ops::Range;

use whosenorm_api::Result;

use crate::format::Format;
use crate::graph::TensorId;
use crate::tensor::Tensor;

/// Rows of some matrices, one under another, which become the columns of a new one.
pub(super) struct Transposition {
    pub parts: Vec<(TensorId, Range<usize>)>,
    /// Zeros fill the columns up to this many.
    pub columns: usize,
}

impl Transposition {
    /// A quantized block runs along a row, so the copy of a quantized matrix is quantized anew. It
    /// gets 8 bits even if the original has fewer, to add little error to the gradient.
    pub fn carry_out(&self, tensors: &[Tensor]) -> Result<Tensor> {
        let (first, mut values) = (&tensors[self.parts[0].0], Vec::new());
        for (id, rows) in &self.parts {
            let tensor = &tensors[*id];
            tensor.read_rows(rows.clone(), |bytes| {
                let start = values.len();
                values.resize(start + bytes.len() / tensor.row_bytes() * tensor.columns, 0.0);
                tensor.format.decode(bytes, &mut values[start..]);
            })?;
        }
        values.resize(self.columns * first.columns, 0.0);
        let format = match first.format {
            float if float.is_float() => float,
            _ if self.columns.is_multiple_of(Format::Q8_0.block_values()) => Format::Q8_0,
            _ => Format::F32,
        };
        Tensor::encoded(transpose(&values, first.columns), [first.columns, self.columns], format)
    }
}

/// Of a row-major matrix with this many columns.
pub(super) fn transpose(values: &[f32], columns: usize) -> Vec<f32> {
    /// Rows that are read together, so that each write fills a cache line.
    const BAND: usize = 16;
    let (rows, mut transposed) = (values.len() / columns, vec![0.0; values.len()]);
    for (first, band) in (0..rows).step_by(BAND).zip(values.chunks(BAND * columns)) {
        for (column, line) in transposed.chunks_mut(rows).enumerate() {
            line[first..]
                .iter_mut()
                .zip(band.chunks(columns))
                .for_each(|(to, row)| *to = row[column]);
        }
    }
    transposed
}
