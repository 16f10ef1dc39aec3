//! Known answers that a device must reproduce before any of its scores is shown.

use std::collections::HashMap;

use whosenorm_api::origin::Numerics;
use whosenorm_api::{Error, Result};
use whosenorm_model::tokenizer::Sequence;
use whosenorm_model::vision::Vision;
use whosenorm_model::{Architecture, Checkpoint, Format, seeded};

use crate::backend::{Backend, score_forests};
use crate::forest::{Caching, pack_sequences};
use crate::pictures::{JobPictures, Picture};
use crate::processor::Processor;

/// The reference backend's sums for [`known_sequences`] on the seeded Llama, in each weight format
/// and with an adapter. It reads no pictures, so those for `vision` are the CPU's. A test checks that they are current.
const KNOWN_ANSWERS: &str = include_str!("../data/known_answers.json");
const LLAMA: &str = "llama";

/// Two trees, one of them branching, so that a wrong attention mask is detected too.
pub fn known_sequences() -> Vec<Sequence> {
    let sequences: [&[u32]; 3] =
        [&[5, 77, 140, 9, 258, 31, 200], &[5, 77, 140, 9, 66, 3], &[201, 18, 250, 0, 129, 44]];
    sequences.map(|tokens| Sequence { tokens: tokens.to_vec(), first_scored: 3 }).into()
}

/// Runs every kernel that this model needs on tiny models, whose answers are known for any weights:
/// one in each of its weight formats, and one of its architecture. Gives the largest difference.
pub async fn kernels(processor: &Processor, checkpoint: &Checkpoint) -> Result<f64> {
    let (llama, mut largest) = (Architecture::named(LLAMA)?, 0.0);
    let mut models = Vec::new();
    for format in checkpoint.formats() {
        models.push((format.name(), seeded::tiny(llama, format), known_answers(format.name())?));
    }
    let architecture = checkpoint.architecture;
    if architecture.name != LLAMA {
        models.push((
            architecture.title,
            seeded::tiny(architecture, Format::F32),
            architecture.known_answers,
        ));
    }
    for (kind, tiny, expected) in models {
        let found = known_sums(&*processor.load(&tiny, &()).await?, None).await?;
        largest = compare(processor, &found, expected, kind)?.max(largest);
    }
    if checkpoint.vision.is_some() && processor.check_runs_graph("see").is_ok() {
        let found = known_picture_sums(processor).await?;
        largest = compare(processor, &found, known_answers("vision")?, "vision")?.max(largest);
    }
    Ok(largest)
}

/// The sums for [`known_sequences`] after a picture, twice, on the seeded Llama with a vision encoder.
pub async fn known_picture_sums(processor: &Processor) -> Result<Vec<f64>> {
    let tiny = seeded::with_vision(seeded::tiny(Architecture::named(LLAMA)?, Format::F32));
    known_sums(&*processor.load(&tiny, &()).await?, tiny.vision.as_ref()).await
}

/// The same, for the kernels that only an adapter needs.
pub async fn adapter_kernels(processor: &Processor) -> Result<f64> {
    let tiny = seeded::tiny(Architecture::named(LLAMA)?, Format::F32);
    let backend = processor.load(&tiny, &()).await?;
    backend.set_adapter(Some(&seeded::adapter(&tiny))).await?;
    compare(processor, &known_sums(&*backend, None).await?, known_answers("adapter")?, "adapter")
}

fn known_answers(kind: &str) -> Result<[f64; 3]> {
    let known: HashMap<&str, [f64; 3]> =
        serde_json::from_str(KNOWN_ANSWERS).map_err(Error::internal)?;
    known.get(kind).copied().ok_or_else(|| Error::internal(format!("{kind} has no known answers")))
}

/// Scores [`known_sequences`] twice, so that the second round reads what the first left in the KV
/// cache. With an encoder, they follow a picture.
async fn known_sums(backend: &dyn Backend, vision: Option<&Vision>) -> Result<Vec<f64>> {
    let (mut sequences, mut pictures) = (known_sequences(), JobPictures::default());
    if let Some(vision) = vision {
        let picture = Picture::new(seeded::picture(), vision)?;
        for Sequence { tokens, first_scored } in &mut sequences {
            tokens.splice(..0, picture.ids.clone());
            *first_scored += picture.ids.len();
        }
        pictures.add(picture);
    }
    pictures.encode_all(backend, vision, &()).await?;
    let mut forests = pack_sequences(&sequences, backend.limits(), Caching::Prefixes);
    forests.iter_mut().for_each(|forest| forest.soft_tokens = pictures.soft_tokens(&forest.tokens));
    let (mut sums, mut logprobs) = (Vec::new(), vec![Vec::new(); sequences.len()]);
    for _ in 0..2 {
        score_forests(backend, &forests, &sequences, &mut logprobs).await?;
        sums.extend(logprobs.iter().map(|logprobs| f64::from(logprobs.iter().sum::<f32>())));
    }
    Ok(sums)
}

/// Gives the largest difference.
fn compare(processor: &Processor, found: &[f64], expected: [f64; 3], kind: &str) -> Result<f64> {
    found.iter().zip(expected.iter().cycle()).try_fold(0.0, |largest, (&found, &expected)| {
        Ok(agree(found, expected, processor.numerics(), &format!("the {kind} kernels"))?
            .max(largest))
    })
}

/// Gives the difference, if it is small enough.
pub fn agree(found: f64, expected: f64, numerics: Numerics, subject: &str) -> Result<f64> {
    let difference = (found - expected).abs();
    if difference <= numerics.tolerance() {
        return Ok(difference);
    }
    Err(Error::device(format!(
        "This device failed the known-answer check: {subject} gave {found:.3} where {expected:.3} is right."
    )))
}
