//! Answers the page's requests, and a model worker's requests to its helpers.

mod adapters;
mod blob;
mod changing;
mod direct;
mod fetch;
mod helpers;
mod js;
mod model;
mod model_files;
mod opfs;
mod packs;
mod storage;
mod tuning;

use model::Model;
use serde::Deserialize;
use storage::OpfsStorage;
use wasm_bindgen::JsCast;
use web_sys::File;
use whosenorm_api::limits::{LESSON_BYTES, RUN_BYTES};
use whosenorm_api::scoring::{Case, Query, case_results};
use whosenorm_api::{Error, Result};
use whosenorm_ask::change::{HeldOut, Test};
use whosenorm_eval::complete::Plan;
use whosenorm_eval::pack::Pack;
use whosenorm_lab::protocol::*;
use whosenorm_lab::service::LabService;
use whosenorm_lab::tasks::*;
use whosenorm_rooms::lesson::Lesson;
use whosenorm_rooms::tries;
use whosenorm_rpc::Request;
use whosenorm_rpc::server::{Call, Caller, Reply, serve};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScoreArguments {
    cases: Vec<Case>,
    #[serde(default)]
    layers: bool,
}

pub fn start() {
    // A worker serves as only one of these.
    let (mut model, mut lab, mut stage) = (Model::default(), LabService::default(), None);
    serve(async move |call: &Call| {
        if let Some(reply) = helpers::answer(&mut stage, call).await {
            reply
        } else if let Some(reply) = answer_with_model(&mut model, call).await {
            reply
        } else if let Some(reply) = changing::answer(&mut model, call).await {
            reply
        } else {
            answer_with_lab(&mut lab, call).await
        }
    });
}

fn files(call: &Call) -> Vec<File> {
    call.files.iter().filter_map(|file| file.dyn_into().ok()).collect()
}

async fn answer_with_model(model: &mut Model, call: &Call) -> Option<Result<Reply>> {
    Some(match &*call.name {
        Locate::NAME => {
            call.answer(async |Locate(options)| model_files::locate(&options).await).await
        }
        Load::NAME => {
            call.answer(async |Load(options)| model.load(&options, files(call)).await).await
        }
        SwapAdapter::NAME => {
            call.answer(async |SwapAdapter(name)| model.swap_adapter(name, files(call)).await).await
        }
        GetOrigin::NAME => {
            call.answer(async |GetOrigin| Ok(model.engine()?.origin().clone())).await
        }
        Score::NAME => {
            call.answer(async |Score(queries)| {
                model.engine()?.score_observed(&queries, &Caller::default()).await
            })
            .await
        }
        Generate::NAME => {
            call.answer(async |Generate(requests, sampling)| {
                model.engine()?.generate_observed(&requests, &sampling, &Caller::default()).await
            })
            .await
        }
        Complete::NAME => {
            call.answer(async |Complete(asked)| Plan::new(&asked)?.run(model.engine()?).await).await
        }
        AnswerTries::NAME => {
            call.answer(async |AnswerTries(asked)| Ok(tries::answer(&asked, model.engine()?).await))
                .await
        }
        Bench::NAME => call.answer(async |Bench(tokens)| model.engine()?.bench(tokens).await).await,
        LoadFromJson::NAME => {
            let load = async |LoadFromJson(json)| {
                model.load(&serde_json::from_str(&json).map_err(Error::input)?, files(call)).await
            };
            call.answer(load).await
        }
        ScoreJson::NAME => {
            let score = async |ScoreJson(json)| {
                let ScoreArguments { cases, layers } =
                    serde_json::from_str(&json).map_err(Error::input)?;
                let queries: Vec<_> =
                    cases.iter().map(|case| Query { layers, ..case.query() }).collect();
                let batch = model.engine()?.score_observed(&queries, &Caller::default()).await?;
                serde_json::to_string(&case_results(&cases, batch.outcomes)?)
                    .map_err(Error::internal)
            };
            call.answer(score).await
        }
        CompleteJson::NAME => {
            let complete = async |CompleteJson(json)| {
                let plan = Plan::new(&serde_json::from_str(&json).map_err(Error::input)?)?;
                serde_json::to_string(&plan.run(model.engine()?).await?).map_err(Error::internal)
            };
            call.answer(complete).await
        }
        ListModels::NAME => call.answer(async |ListModels| Ok(opfs::list().await)).await,
        DeleteModel::NAME => {
            let delete = async |DeleteModel(key)| {
                opfs::delete(&key).await?;
                Ok(opfs::list().await)
            };
            call.answer(delete).await
        }
        _ => return None,
    })
}

async fn answer_with_lab(lab: &mut LabService<OpfsStorage>, call: &Call) -> Result<Reply> {
    macro_rules! answer_tasks {
        ($($task:ident),+) => {$(
            if call.name == $task::NAME {
                return call.answer(async |task: $task| task.answer(lab).await).await;
            }
        )+};
    }
    answer_tasks!(Restore, ResumeJob, DescribePack, PlanJob, StartRun, NextProbes, AddObservations);
    answer_tasks!(ListRuns, DeleteRun, Summarize, PlotRun, ListCards, GetObservation, CompareRuns);
    answer_tasks!(UndoDelete, KeepPack, KeepUnderReview, GetUnderReview, RankRuns);
    answer_tasks!(GetLesson, WriteLesson, ExportRun, GetPicture);
    match &*call.name {
        ReadPack::NAME => {
            call.answer(async |ReadPack(layout)| packs::read(files(call), &layout)).await
        }
        OpenPack::NAME => {
            let open = async |OpenPack(layout)| {
                // Named after its file, so that the command that repeats a run can find it.
                let name = packs::names(&files(call));
                let import = packs::read(files(call), &layout)?;
                let sample = import.sample();
                let Ok(pack) = import.pack else { return Ok((None, sample)) };
                Ok((Some(lab.open(Pack { name, ..pack }).await), sample))
            };
            call.answer(open).await
        }
        DescribeHeldOut::NAME => {
            call.answer(async |DescribeHeldOut| {
                Ok(HeldOut::of(&changing::built_in(Test::HELD_OUT)?))
            })
            .await
        }
        ListExamples::NAME => {
            call.answer(async |ListExamples(test)| {
                Ok(test.examples(&changing::built_in(Test::TRAINING)?))
            })
            .await
        }
        GetData::NAME => call.answer(async |GetData(name)| packs::download(&name).await).await,
        ReadLesson::NAME => {
            let read = async |ReadLesson| {
                let (name, bytes) = packs::only_file(files(call), LESSON_BYTES)?;
                Lesson::read(&bytes).map_err(|error| error.within(name))
            };
            call.answer(read).await
        }
        ImportRun::NAME => {
            let import = async |ImportRun(id)| {
                let (name, bytes) = packs::only_file(files(call), RUN_BYTES)?;
                lab.import(id, &bytes).await.map_err(|error| error.within(name))
            };
            call.answer(import).await
        }
        _ => Err(call.unknown()),
    }
}
