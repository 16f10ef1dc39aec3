//! The backward pass, against finite differences and against PyTorch.

use std::collections::BTreeMap;

use serde::Deserialize;
use whosenorm_api::random::Random;
use whosenorm_engine::{TrainingSession, known_sequences};
use whosenorm_model::training::{LoraLayout, LoraShape};

use super::architectures::{MODEL_TYPES, Scored, files};
use super::files::open;
use super::*;

fn session(
    processor: &Processor,
    checkpoint: &Checkpoint,
    dropout: f32,
    recomputes: bool,
) -> TrainingSession {
    let layout =
        LoraLayout::new(&checkpoint.network.graph, LoraShape { rank: 2, alpha: 3.0, dropout });
    block_on(TrainingSession::unchecked(processor, &checkpoint.network, layout, recomputes, &()))
        .unwrap()
}

fn wave(count: usize, step: f64) -> impl Iterator<Item = f32> {
    (1..=count).map(move |at| (at as f64 * step).sin() as f32)
}

fn waves(layout: &LoraLayout) -> Vec<f32> {
    let slots =
        layout.slots().flat_map(|slot| wave(slot.a.len(), 1.0).chain(wave(slot.b.len(), 2.0)));
    slots.map(|value| 0.1 * value).collect()
}

fn dot(a: &[f32], b: impl IntoIterator<Item = f32>) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

#[test]
fn gradients_match_pytorchs_for_every_architecture() {
    #[derive(Deserialize)]
    struct Expected {
        loss: f64,
        matrices: BTreeMap<String, [[f64; 3]; 2]>,
    }
    for processor in cpu_and_gpu() {
        for (number, model_type) in MODEL_TYPES.into_iter().enumerate() {
            let expected: Expected =
                fixture(&format!("architectures/{model_type}/gradients.json")).remove(0);
            let texts: Vec<Scored> =
                fixture(&format!("architectures/{model_type}/scores.json")).remove(0);
            let sequences: Vec<_> = texts
                .into_iter()
                .map(|text| Sequence { tokens: text.tokens, first_scored: 1 })
                .collect();
            let session = session(
                &processor,
                &open(files(model_type, |_| {})).unwrap(),
                0.0,
                number % 2 == 1,
            );
            let (loss, gradient) =
                block_on(session.loss(&waves(&session.layout), &sequences, 0)).unwrap();
            assert_eq!(session.layout.slots().count(), expected.matrices.len(), "{model_type}");
            let mut worst: f64 = 0.0;
            for slot in session.layout.slots() {
                for (range, theirs) in
                    [&slot.a, &slot.b].into_iter().zip(expected.matrices[&slot.matrix])
                {
                    let part = &gradient[range.clone()];
                    let ours = [
                        dot(part, part.to_vec()).sqrt(),
                        dot(part, wave(part.len(), 0.7)),
                        dot(part, wave(part.len(), 1.9)),
                    ];
                    worst = ours
                        .iter()
                        .zip(theirs)
                        .map(|(a, b)| (a - b).abs() / theirs[0])
                        .fold(worst, f64::max);
                }
            }
            println!(
                "{model_type} on {}: off by {worst} of a gradient's length",
                processor.device()
            );
            assert!(worst < 0.001 && (loss - expected.loss).abs() < 0.01, "{model_type}: {loss}");
        }
    }
}

#[test]
fn gradients_match_finite_differences() {
    for processor in cpu_and_gpu() {
        for (architecture, format, dropout) in [
            ("llama", Format::Q4_0, 0.0),
            ("llama", Format::F32, 0.0),
            ("qwen2", Format::F32, 0.0),
            ("qwen3", Format::Bf16, 0.2),
            ("gemma3", Format::F32, 0.0),
            ("olmo2", Format::F32, 0.0),
            ("granite", Format::F16, 0.0),
            ("granite", Format::Q8_0, 0.0),
        ] {
            let session = session(&processor, &tiny(architecture, format), dropout, false);
            let loss =
                |values: &[f32]| block_on(session.loss(values, &known_sequences(), 7)).unwrap();
            let mut random = Random::new(1);
            let mut noise = move || (random.chance() as f32 - 0.5) * 0.2;
            let values: Vec<f32> = (0..session.layout.count()).map(|_| noise()).collect();
            let (gradient, mut worst) = (loss(&values).1, 0.0_f64);
            // The CPU rounds a quantized product's inputs, which hides one matrix's slope. There, all move at once.
            let (ranges, step): (Vec<_>, f32) = match format {
                Format::Q4_0 | Format::Q8_0 => (std::iter::once(0..values.len()).collect(), 0.01),
                _ => (
                    session
                        .layout
                        .slots()
                        .flat_map(|slot| [slot.a.clone(), slot.b.clone()])
                        .collect(),
                    0.03,
                ),
            };
            for range in ranges {
                // It leans toward the gradient, so that the slope is well above rounding error.
                let direction: Vec<f32> = gradient[range.clone()]
                    .iter()
                    .map(|grad| grad.signum() * 0.03 + noise())
                    .collect();
                let loss_at = |step: f32| {
                    let mut moved = values.clone();
                    moved[range.clone()]
                        .iter_mut()
                        .zip(&direction)
                        .for_each(|(value, way)| *value += step * way);
                    loss(&moved).0
                };
                let found = (loss_at(step) - loss_at(-step)) / f64::from(2.0 * step);
                worst = worst.max((found / dot(&gradient[range.clone()], direction) - 1.0).abs());
            }
            println!("{architecture} on {}: off by {worst}", processor.device());
            assert!(worst < 0.01, "{architecture}");
        }
    }
}

#[test]
fn the_loss_is_the_engines_own_and_recomputing_changes_no_gradient() {
    for architecture in architectures() {
        let checkpoint = tiny(architecture, Format::Q4_0);
        let [kept, recomputed] = [false, true]
            .map(|recomputes| session(&Processor::EXACT_CPU, &checkpoint, 0.1, recomputes));
        let loss = |session: &TrainingSession, values: &[f32]| {
            block_on(session.loss(values, &known_sequences(), 3)).unwrap()
        };
        let scored = logprobs(&Processor::EXACT_CPU, &checkpoint, &known_sequences()).concat();
        assert!(
            (loss(&kept, &vec![0.0; kept.layout.count()]).0
                + f64::from(scored.iter().sum::<f32>()))
            .abs()
                < 0.002
        );
        assert!(
            loss(&kept, &waves(&kept.layout)) == loss(&recomputed, &waves(&kept.layout)),
            "{architecture}"
        );
    }
}
