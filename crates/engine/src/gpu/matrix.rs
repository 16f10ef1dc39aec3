//! Weights on the GPU: still in their file's blocks, but repacked as `weights.wgsl` reads them.

use std::ops::Range;

use whosenorm_api::{Error, Result};
use whosenorm_model::{Format, Tensor};

use super::context::{Buffer, Context};

/// One thread's share of a product, in rows and in tokens. Buffers are padded to it.
pub const TILE: usize = 8;
const PANEL_ROWS: usize = 64;

/// One tensor, or several with the same columns concatenated by rows.
pub struct Matrix {
    pub pieces: Vec<Piece>,
}

/// Whole tensors of one format, or a part of one that is too large for a binding.
pub struct Piece {
    pub format: Format,
    pub rows: Range<usize>,
    pub row_words: usize,
    pub words: Buffer,
}

type Part<'a> = (&'a Tensor, Range<usize>);

impl Matrix {
    pub fn upload(context: &Context, tensors: &[&Tensor]) -> Result<Self> {
        let mut plans: Vec<Vec<Part>> = Vec::new();
        for &tensor in tensors {
            let panel_bytes = PANEL_ROWS * 4 * row_words(tensor);
            let room = context.limits.binding_bytes as usize / panel_bytes * PANEL_ROWS;
            if room == 0 {
                return Err(Error::device(
                    "This model's rows are too wide for the graphics device.",
                ));
            }
            let has_room = |plan: &&mut Vec<Part>| {
                plan.iter().all(|(other, rows)| other.format == tensor.format && rows.start == 0)
                    && row_count(plan) + tensor.rows <= room
            };
            match plans.last_mut().filter(has_room) {
                Some(plan) => plan.push((tensor, 0..tensor.rows)),
                None => plans.extend(
                    (0..tensor.rows)
                        .step_by(room)
                        .map(|first| vec![(tensor, first..(first + room).min(tensor.rows))]),
                ),
            }
        }
        let mut pieces: Vec<Piece> = Vec::new();
        for plan in plans {
            let first = pieces.last().map_or(0, |piece| piece.rows.end);
            pieces.push(Piece::upload(context, &plan, first)?);
        }
        Ok(Self { pieces })
    }

    /// It must be a matrix of 32-bit floats. Its buffers stay, and so do their bind groups.
    pub fn set_floats(&self, context: &Context, values: &[f32]) {
        for Piece { rows, row_words, words, .. } in &self.pieces {
            let mut values = values[rows.start * row_words..rows.end * row_words].to_vec();
            values.resize(rows.len().next_multiple_of(PANEL_ROWS) * row_words, 0.0);
            let panels = values.chunks(PANEL_ROWS * row_words).map(bytemuck::cast_slice);
            context.write(words, &panels.flat_map(word_by_word).collect::<Vec<u32>>());
        }
    }
}

fn row_count(parts: &[Part]) -> usize {
    parts.iter().map(|(_, rows)| rows.len()).sum()
}

impl Piece {
    fn upload(context: &Context, parts: &[Part], first: usize) -> Result<Self> {
        let (format, row_words, rows) =
            (parts[0].0.format, row_words(parts[0].0), row_count(parts));
        let words = context.storage(rows.next_multiple_of(PANEL_ROWS) * row_words);
        let panel_bytes = PANEL_ROWS * 4 * row_words;
        let (mut waiting, mut offset) = (Vec::new(), 0);
        let mut write_whole_panels = |waiting: &mut Vec<u8>| {
            let panels: Vec<u32> =
                waiting.chunks_exact(panel_bytes).flat_map(word_by_word).collect();
            context.queue.write_buffer(&words, offset, bytemuck::cast_slice(&panels));
            offset += waiting.drain(..4 * panels.len()).len() as u64;
        };
        for (tensor, rows) in parts {
            tensor.read_rows(rows.clone(), |blocks| {
                align(format, blocks, &mut waiting);
                write_whole_panels(&mut waiting);
            })?;
        }
        waiting.resize(waiting.len().next_multiple_of(panel_bytes), 0);
        write_whole_panels(&mut waiting);
        // Staged copies are freed only once they are submitted.
        context.wait(context.submit(None))?;
        Ok(Self { format, rows: first..first + rows, row_words, words })
    }
}

/// Every row's first word, then every row's second, and so on.
fn word_by_word(panel: &[u8]) -> Vec<u32> {
    let words = panel.as_chunks().0;
    let mut turned = vec![0; words.len()];
    for (row, words) in words.chunks(words.len() / PANEL_ROWS).enumerate() {
        for (column, &word) in turned.chunks_mut(PANEL_ROWS).zip(words) {
            column[row] = u32::from_le_bytes(word);
        }
    }
    turned
}

fn row_words(tensor: &Tensor) -> usize {
    let block_bytes = tensor.format.block_bytes() + padding(tensor.format).map_or(0, |_| 2);
    tensor.columns / tensor.format.block_values() * block_bytes / 4
}

/// Where two bytes go into each block, so that its fields start on 32-bit words.
fn padding(format: Format) -> Option<usize> {
    match format {
        Format::Q8_0 | Format::Q4_0 | Format::Q5_0 => Some(2),
        Format::Q6K => Some(format.block_bytes()),
        _ => None,
    }
}

fn align(format: Format, blocks: &[u8], out: &mut Vec<u8>) {
    let Some(at) = padding(format) else { return out.extend_from_slice(blocks) };
    for block in blocks.chunks(format.block_bytes()) {
        [&block[..at], &[0, 0], &block[at..]].iter().for_each(|part| out.extend_from_slice(part));
    }
}
