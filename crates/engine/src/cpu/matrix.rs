//! A matrix of weights. It stays as small as in its file, and is unpacked a few rows at a time.

use std::ops::Range;

use whosenorm_api::Result;
use whosenorm_model::{Format, LoraWeights, Tensor};

use super::packed::Packed;
use super::simd::{IntegerProduct, products};
use super::vectorize::vectorized;

pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub storage: Storage,
    pub lora: Option<LoraWeights>,
}

pub enum Storage {
    Packed(Packed, IntegerProduct),
    /// The file's bytes, which are multiplied as floats.
    AsStored(Format, Vec<u8>),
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
        let Storage::AsStored(Format::F32, bytes) = &mut self.storage else {
            unreachable!("only an adapter's own matrices are trained");
        };
        bytes.copy_from_slice(bytemuck::cast_slice(values));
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
}
