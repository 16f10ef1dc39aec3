use std::cell::Cell;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use pollster::block_on;
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::BackendChoice;
use whosenorm_api::progress::Observer;
use whosenorm_engine::{Engine, Options};
use whosenorm_hub::store::LocalModel;
use whosenorm_model::LoraAdapter;
use whosenorm_train::lora::{Record, Training};
use whosenorm_tune::Settings;

use super::*;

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
