//! One tensor in a file, read a few rows at a time.

use std::ops::Range;
use std::rc::Rc;

use candle_core::quantized::QTensor;
use whosenorm_api::{Error, Result};

use crate::format::Format;
use crate::source::{PIECE_BYTES, WeightSource};

/// Where a file says that a tensor is.
#[derive(Clone)]
pub struct Stored {
    pub source: Rc<dyn WeightSource>,
    pub offset: u64,
    pub format: Format,
    pub shape: Vec<usize>,
}

/// A tensor's names in GGUF files and in safetensors files.
#[derive(Debug, Clone, Default)]
pub struct Names {
    pub gguf: String,
    pub hub: String,
    pub alias: Option<Alias>,
}

/// Another place for a matrix in safetensors files: as one of the equal parts of a taller one.
#[derive(Debug, Clone)]
pub struct Alias {
    pub name: String,
    pub part: usize,
    pub parts: usize,
}

impl Names {
    pub fn is_in_layer(&self) -> bool {
        self.gguf.starts_with("blk.")
    }

    pub fn is_norm(&self) -> bool {
        self.gguf.ends_with("norm.weight")
    }

    /// Whether RoPE is applied to this matrix's output.
    pub(crate) fn is_rotated(&self) -> bool {
        self.is_in_layer()
            && (self.gguf.ends_with("attn_q.weight") || self.gguf.ends_with("attn_k.weight"))
    }
}

#[derive(Clone)]
pub struct Tensor {
    pub names: Names,
    /// A vector has one row.
    pub rows: usize,
    pub columns: usize,
    /// What reading gives. Where it is not the stored format, rows are quantized as they are read.
    pub format: Format,
    pub(crate) stored: Stored,
    /// The head size, if the stored rows are in [`interleaved_row`] order.
    pub(crate) interleaved: Option<usize>,
}

/// Some GGUF files keep the two rows of each rotary pair side by side. The hub, and our kernels,
/// keep them half a head apart. This gives the GGUF position of one of ours.
pub(crate) fn interleaved_row(row: usize, head_size: usize) -> usize {
    let (within, half) = (row % head_size, head_size / 2);
    row - within + within % half * 2 + within / half
}

impl Tensor {
    pub(crate) fn new(names: Names, stored: Stored, shape: &[usize]) -> Result<Self> {
        Self::part_of(names, stored, shape, 0, 1)
    }

    /// One of several tensors of this shape that are concatenated by rows in `stored`.
    pub(crate) fn part_of(
        names: Names,
        stored: Stored,
        shape: &[usize],
        part: usize,
        parts: usize,
    ) -> Result<Self> {
        let whole_shape = [&[shape[0] * parts], &shape[1..]].concat();
        let fail =
            |problem: String| Err(Error::input(format!("the tensor {} {problem}", names.gguf)));
        let (rows, columns) = (shape[..shape.len() - 1].iter().product(), shape[shape.len() - 1]);
        if stored.shape != whole_shape {
            return fail(format!(
                "has the shape {:?}, but the model's settings need {whole_shape:?}",
                stored.shape
            ));
        }
        if !columns.is_multiple_of(stored.format.block_values()) {
            return fail(format!("has rows that are not whole {} blocks", stored.format.name()));
        }
        let bytes = rows as u64 * stored.format.row_bytes(columns) as u64;
        if stored.offset.saturating_add(bytes * parts as u64) > stored.source.size() {
            return fail(
                "runs past the end of the file. The file is cut short: download it again.".into(),
            );
        }
        let stored =
            Stored { offset: stored.offset + bytes * part as u64, shape: shape.into(), ..stored };
        Ok(Self { names, rows, columns, format: stored.format, stored, interleaved: None })
    }

    /// A tensor that is in no file. Its last dimension is its columns.
    pub fn of_floats(values: &[f32], shape: &[usize]) -> Self {
        Self::in_memory(
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            shape,
            Format::F32,
        )
    }

    /// The same, in any format.
    pub(crate) fn encoded(values: Vec<f32>, shape: [usize; 2], format: Format) -> Result<Self> {
        Ok(Self::in_memory(encode(values, format)?, &shape, format))
    }

    fn in_memory(bytes: Vec<u8>, shape: &[usize], format: Format) -> Self {
        let (rows, columns) = (shape[..shape.len() - 1].iter().product(), shape[shape.len() - 1]);
        let stored = Stored { source: Rc::new(bytes), offset: 0, format, shape: shape.into() };
        Self { names: Names::default(), rows, columns, format, stored, interleaved: None }
    }

    pub fn is_matrix(&self) -> bool {
        self.shape().len() > 1
    }

    pub fn shape(&self) -> &[usize] {
        &self.stored.shape
    }

    pub fn row_bytes(&self) -> usize {
        self.format.row_bytes(self.columns)
    }

    pub fn bytes(&self) -> u64 {
        self.rows as u64 * self.row_bytes() as u64
    }

    pub(crate) fn needs_quantizing(&self) -> bool {
        self.format != self.stored.format
    }

    /// Passes these rows to `take` in order, in small pieces to keep memory use low.
    pub fn read_rows(&self, rows: Range<usize>, mut take: impl FnMut(&[u8])) -> Result<()> {
        let step = (PIECE_BYTES / self.stored.format.row_bytes(self.columns)).max(1);
        for start in rows.clone().step_by(step) {
            let stored = self.read_stored(start..(start + step).min(rows.end))?;
            take(&if self.needs_quantizing() { self.quantize(&stored)? } else { stored });
        }
        Ok(())
    }

    /// An empty list that can take `count` items, for a copy of these weights.
    pub fn room_for<T>(&self, count: usize) -> Result<Vec<T>> {
        let mut room = Vec::new();
        room.try_reserve_exact(count).map(|()| room).map_err(|_| {
            Error::input(
                "There is not enough memory for this model. Choose a smaller one, or Q4_0.",
            )
        })
    }

    pub fn read_all(&self) -> Result<Vec<u8>> {
        let mut all = self.room_for(usize::try_from(self.bytes()).unwrap_or(usize::MAX))?;
        self.read_rows(0..self.rows, |piece| all.extend_from_slice(piece))?;
        Ok(all)
    }

    pub fn read_floats(&self) -> Result<Vec<f32>> {
        let mut values = vec![0.0; self.rows * self.columns];
        self.format.decode(&self.read_all()?, &mut values);
        Ok(values)
    }

    fn read_stored(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        let width = self.stored.format.row_bytes(self.columns);
        let head = self.interleaved.unwrap_or(1);
        let whole_heads = rows.start / head * head..rows.end.next_multiple_of(head);
        let mut bytes = vec![0; whole_heads.len() * width];
        self.stored
            .source
            .read_at(self.stored.offset + whole_heads.start as u64 * width as u64, &mut bytes)?;
        if self.interleaved.is_none() {
            return Ok(bytes);
        }
        let row = |row| &bytes[(interleaved_row(row, head) - whole_heads.start) * width..][..width];
        Ok(rows.map(row).collect::<Vec<_>>().concat())
    }

    /// Only float tensors are ever quantized.
    fn quantize(&self, floats: &[u8]) -> Result<Vec<u8>> {
        let mut values = vec![0.0; floats.len() / self.stored.format.block_bytes()];
        self.stored.format.decode(floats, &mut values);
        encode(values, self.format)
    }

    /// These bytes as candle's own tensor of this format and shape.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn to_candle(&self, bytes: &[u8], device: &candle_core::Device) -> Result<QTensor> {
        let (kind, shape) = (self.format.ggml(), self.shape().to_vec());
        candle_core::quantized::ggml_file::qtensor_from_ggml(kind, bytes, shape, device)
            .map_err(Error::internal)
    }
}

fn encode(values: Vec<f32>, format: Format) -> Result<Vec<u8>> {
    let quantize = || {
        let count = values.len();
        let values = candle_core::Tensor::from_vec(values, count, &candle_core::Device::Cpu)?;
        candle_core::Result::Ok(QTensor::quantize(&values, format.ggml())?.data()?.into_owned())
    };
    quantize().map_err(Error::internal)
}
