//! Answers the requests that change the worker's model, or judge a change.

use serde::Deserialize;
use serde_json::value::RawValue;
use whosenorm_api::progress::{Observer, Progress};
use whosenorm_api::{Error, Result};
use whosenorm_ask::change::{Remedied, Remedy, Test, sentences};
use whosenorm_engine::Engine;
use whosenorm_eval::pack::Pack;
use whosenorm_lab::protocol::*;
use whosenorm_rpc::Request;
use whosenorm_rpc::server::{Call, Caller, Reply};
use whosenorm_tune::{Prepared, Settings, examples};

use super::model::Model;
use super::tuning::{self, Tunings};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TuneArguments {
    examples: Box<RawValue>,
    steps: Option<u32>,
    learning_rate: Option<f64>,
}

pub fn built_in(name: &str) -> Result<Pack> {
    whosenorm_packs::built_in(name).ok_or_else(|| Error::internal(format!("{name} is missing")))
}

/// A visitor would not notice one that was left out, so that is an error here.
fn of_sentences(engine: &Engine, text: &str) -> Result<Prepared> {
    let (examples, settings) = (sentences::examples(text)?, Settings::FEW_SENTENCES);
    let prepared = tuning::prepare(engine, &settings, &examples, &()).ok();
    prepared.filter(|prepared| prepared.plan.examples == examples.len()).ok_or_else(|| {
        Error::input("A sentence is too long for this model to learn. Shorten the longest ones.")
    })
}

fn of_json(engine: &Engine, json: &str) -> Result<Prepared> {
    let TuneArguments { examples, steps, learning_rate } =
        serde_json::from_str(json).map_err(Error::input)?;
    let examples = examples::read(
        examples.get().as_bytes(),
        engine.checkpoint().tokenizer.chat_template.is_some(),
    );
    let settings = Settings {
        steps: steps.map(|steps| steps as usize),
        learning_rate: learning_rate.unwrap_or(Settings::SMALL.learning_rate),
        ..Settings::SMALL
    };
    tuning::prepare(
        engine,
        &settings,
        &examples.map_err(|error| error.within("The examples"))?,
        &Caller::default(),
    )
}

/// The model has no adapter afterwards.
async fn with_remedy<T>(
    (engine, tunings): (&mut Engine, &Tunings),
    remedy: &Remedy,
    work: impl AsyncFnOnce(&mut Remedied<Engine>) -> Result<T>,
) -> Result<T> {
    if let Remedy::Teach(name) = remedy {
        engine.set_adapter(Some(&tunings.adapter(name).await?), &()).await?;
    }
    let result = work(&mut Remedied { model: engine, remedy }).await;
    engine.set_adapter(None, &()).await?;
    result
}

/// Reports one of two equal passes as a part of the whole.
struct Pass(u64, Caller);

impl Observer for Pass {
    fn progress(&self, Progress { stage, done, total }: Progress) {
        self.1.progress(Progress { stage, done: self.0 * total + done, total: 2 * total });
    }
}

/// `None` for any other request.
pub async fn answer(model: &mut Model, call: &Call) -> Option<Result<Reply>> {
    Some(match &*call.name {
        PreviewRemedy::NAME => {
            call.answer(async |PreviewRemedy(sample, remedy)| {
                let (engine, tunings) = model.with_tunings()?;
                with_remedy((engine, tunings), &remedy, async |model| sample.ask(model).await).await
            })
            .await
        }
        JudgeRemedy::NAME => {
            call.answer(async |JudgeRemedy(test, remedy)| {
                let ((engine, tunings), pack) = (model.with_tunings()?, built_in(Test::HELD_OUT)?);
                let [first, second] = [0, 1].map(|number| Pass(number, Caller::default()));
                let (origin, before) =
                    (engine.origin().clone(), test.observe(&pack, engine, &first).await?);
                let after = with_remedy((engine, tunings), &remedy, async |model| {
                    test.observe(&pack, model, &second).await
                });
                Ok(test.compare(&pack, origin, &before, &after.await?))
            })
            .await
        }
        FindTuning::NAME => {
            call.answer(async |FindTuning(text)| {
                let (engine, tunings) = model.with_tunings()?;
                tunings.find(&of_sentences(engine, &text)?).await
            })
            .await
        }
        StartTuning::NAME => {
            call.answer(async |StartTuning(text)| {
                let (engine, tunings) = model.with_tunings()?;
                tunings.start(engine, of_sentences(engine, &text)?).await
            })
            .await
        }
        StartTuningJson::NAME => {
            call.answer(async |StartTuningJson(json)| {
                let (engine, tunings) = model.with_tunings()?;
                tunings.start(engine, of_json(engine, &json)?).await
            })
            .await
        }
        TuneStep::NAME => {
            call.answer(async |TuneStep(plan)| model.with_tunings()?.1.step(&plan).await).await
        }
        StopTuning::NAME => {
            call.answer(async |StopTuning| model.with_tunings()?.1.stop().await).await
        }
        GetTuned::NAME => {
            call.answer(async |GetTuned(name)| {
                Ok(model.with_tunings()?.1.files(&name).await?.map(Bytes))
            })
            .await
        }
        UseTuned::NAME => {
            call.answer(async |UseTuned(name)| {
                let (engine, tunings) = model.with_tunings()?;
                engine.set_adapter(Some(&tunings.adapter(&name).await?), &()).await?;
                Ok(engine.origin().clone())
            })
            .await
        }
        _ => return None,
    })
}
