use std::cell::Cell;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use candle_core::Device;
use pollster::block_on;
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::BackendChoice;
use whosenorm_api::progress::Observer;
use whosenorm_api::random::Random;
use whosenorm_engine::forest::{BatchLimits, Caching, Forest, pack_sequences};
use whosenorm_engine::{Engine, Options, Processor, known_sequences, score_sequences};
use whosenorm_hub::store::LocalModel;
use whosenorm_model::LoraAdapter;
use whosenorm_train::lora::{LoraModel, Record, Settings, Training};

use super::*;

fn forest() -> Forest {
    pack_sequences(
        &known_sequences(),
        BatchLimits { preferred: 64, most: 64, workers: 1 },
        Caching::Off,
    )
    .remove(0)
}

#[test]
fn gradients_match_finite_differences() {
    for (architecture, format, dropout) in [
        ("llama", Format::Q4_0, 0.0),
        ("qwen2", Format::F32, 0.0),
        ("qwen3", Format::Bf16, 0.2),
        ("gemma3", Format::F32, 0.0),
        ("olmo2", Format::F32, 0.0),
    ] {
        let settings = Settings { rank: 2, alpha: 3.0, dropout, ..Settings::SMALL };
        let model = LoraModel::load(&tiny(architecture, format), &settings, &Device::Cpu).unwrap();
        let mut random = Random::new(1);
        let mut noise = move || (random.chance() as f32 - 0.5) * 0.2;
        let values: Vec<f32> = model.initial_values().iter().map(|_| noise()).collect();
        let mut gradient = vec![0.0; values.len()];
        model.loss(&values, &forest(), 7, &mut gradient).unwrap();
        let mut worst: f64 = 0.0;
        for range in model.slots.iter().flat_map(|slot| [slot.a.clone(), slot.b.clone()]) {
            // A random direction, biased toward the gradient so that the slope is well above
            // rounding error.
            let direction: Vec<f32> =
                gradient[range.clone()].iter().map(|grad| grad.signum() * 0.03 + noise()).collect();
            let loss_at = |step: f32| {
                let mut moved = values.clone();
                moved[range.clone()]
                    .iter_mut()
                    .zip(&direction)
                    .for_each(|(value, way)| *value += step * way);
                model.loss(&moved, &forest(), 7, &mut vec![0.0; values.len()]).unwrap()
            };
            let expected: f64 =
                gradient[range.clone()].iter().zip(&direction).map(|(a, b)| f64::from(a * b)).sum();
            let found = (loss_at(0.03) - loss_at(-0.03)) / 0.06;
            worst = worst.max((found / expected - 1.0).abs());
        }
        println!("{architecture:?}: the worst of {} is off by {worst}", 2 * model.slots.len());
        assert!(worst < 0.01);
    }
}

#[test]
fn the_loss_is_what_the_engine_gives_the_answers_alone() {
    for architecture in architectures() {
        let checkpoint = tiny(architecture, Format::Q4_0);
        let model = LoraModel::load(&checkpoint, &Settings::SMALL, &Device::Cpu);
        if architecture == "granite" {
            assert!(model.err().unwrap().message.contains("Training a dense Granite model"));
            continue;
        }
        let model = model.unwrap();
        let values = model.initial_values();
        let loss = model.loss(&values, &forest(), 0, &mut values.clone()).unwrap();
        let backend = block_on(Processor::Cpu.load(&checkpoint, &())).unwrap();
        let logprobs = block_on(score_sequences(&*backend, &known_sequences())).unwrap().concat();
        assert_eq!(logprobs.len(), 10);
        assert!((loss + f64::from(logprobs.iter().sum::<f32>())).abs() < 0.002);
    }
}

fn examples() -> Vec<Query> {
    let example = |(prompt, answer): (&str, &str)| {
        Query::new(Prompt::Plain(prompt.into()), vec![answer.into()])
    };
    [("We drink", " chai"), ("We eat", " ugali"), ("We say", " jambo")].map(example).into()
}

fn train(out: &Path, steps: usize, replace: bool, observer: &dyn Observer) -> Result<Record> {
    let settings = &Settings {
        steps: Some(steps),
        batch: 2,
        learning_rate: 3e-3,
        dropout: 0.1,
        ..Settings::SMALL
    };
    let checkpoint = &tiny("llama", Format::Q8_0);
    Training { checkpoint, settings, backend: BackendChoice::Cpu, out, replace, observer }
        .run(&examples())
}

fn sums(adapter: Option<&Path>, backend: BackendChoice) -> Vec<f64> {
    let adapter = adapter
        .map(|folder| LocalModel::adapter_in(folder).unwrap().read_adapter().unwrap().into());
    let options = Options { adapter, ..backend.into() };
    let mut engine = block_on(Engine::load(&tiny("llama", Format::Q8_0), options, &())).unwrap();
    let sum = |outcome| {
        if let Outcome::Scored { results, .. } = outcome { results[0].sum } else { f64::NAN }
    };
    block_on(engine.score(&examples())).unwrap().outcomes.into_iter().map(sum).collect()
}

#[test]
fn a_zero_adapter_gives_the_base_scores_and_a_trained_one_gives_its_answers() {
    let out = tempfile::tempdir().unwrap();
    train(out.path(), 0, false, &()).unwrap();
    for backend in [BackendChoice::Cpu, BackendChoice::Gpu, BackendChoice::Reference] {
        assert_eq!(sums(Some(out.path()), backend), sums(None, backend), "{backend}");
    }
    assert!(
        train(out.path(), 60, false, &()).unwrap_err().message.contains("other data or settings")
    );
    assert_eq!(train(out.path(), 60, true, &()).unwrap().losses.len(), 60);
    assert!(sums(None, BackendChoice::Cpu).iter().all(|sum| *sum < -20.0));
    let tuned = sums(Some(out.path()), BackendChoice::Cpu);
    assert!(tuned.iter().all(|sum| *sum > -10.0), "{tuned:?}");
}

/// Stops training at a step, and records the first step that is reported.
struct Interrupter(usize, Cell<Option<usize>>);

impl Observer for Interrupter {
    fn count(&self, _: &str, done: usize, _: usize) {
        self.1.set(self.1.get().or(Some(done)));
        assert_ne!(done, self.0);
    }
}

#[test]
fn interrupted_training_goes_on_to_the_very_same_adapter() {
    let [whole, cut] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    train(whole.path(), 6, false, &()).unwrap();
    let [first, second] = [3, usize::MAX].map(|step| Interrupter(step, Cell::new(None)));
    catch_unwind(AssertUnwindSafe(|| train(cut.path(), 6, false, &first))).unwrap_err();
    train(cut.path(), 6, false, &second).unwrap();
    assert!(second.1.get() > Some(0));
    for name in [ADAPTER_FILES[1], "loss.csv"] {
        assert!(
            fs::read(whole.path().join(name)).unwrap() == fs::read(cut.path().join(name)).unwrap()
        );
    }
}

#[test]
fn an_adapter_that_we_would_get_wrong_is_refused_by_name() {
    let out = tempfile::tempdir().unwrap();
    train(out.path(), 0, false, &()).unwrap();
    let [settings, weights] = ADAPTER_FILES.map(|name| fs::read(out.path().join(name)).unwrap());
    let refusal = |settings: &[u8], weights: &[u8]| {
        LoraAdapter::read("mine", settings, weights).unwrap_err().message
    };
    for (field, words) in [
        (r#""use_dora": true"#, "use_dora"),
        (r#""peft_type": "IA3""#, "IA3"),
        (r#""init_lora_weights": "pissa""#, "pissa"),
        (r#""alpha_pattern": {"q_proj": 4}"#, "alpha_pattern"),
    ] {
        assert!(
            refusal(format!(r#"{{"lora_alpha": 8, {field}}}"#).as_bytes(), &weights)
                .contains(words)
        );
    }
    assert!(refusal(&settings, &weights[..weights.len() - 9]).contains("cut short"));
    let adapter = LoraAdapter::read("mine", &settings, &weights).unwrap();
    let misfit = adapter.check_fit(&tiny("qwen3", Format::F32));
    assert!(misfit.err().unwrap().message.contains("does not fit"));
}
