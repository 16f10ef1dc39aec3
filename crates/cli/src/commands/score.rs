use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use whosenorm_api::limits::PICTURE_BYTES;
use whosenorm_api::scoring::{Case, Query, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::json_line;

use crate::files;
use crate::model_options::ModelOptions;
use crate::terminal::{counting_bar, print};

/// Cases with pictures go one at a time, so that few files are in memory.
const CASES_PER_BATCH: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// The cases, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(args: Args) -> Result<()> {
    let text = files::read_text(&args.file)?;
    let located =
        |line: usize, error: Error| error.within(format!("{}, line {line}", args.file.display()));
    let parse = |(number, line)| match serde_json::from_str::<Case>(line) {
        Ok(case) => Ok((number, case)),
        Err(error) => Err(located(
            number,
            Error::input(error.to_string().replace("at line 1 column", "at column")),
        )),
    };
    let cases = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .map(parse)
        .collect::<Result<Vec<_>>>()?;

    let mut engine = args.model.runner()?;
    let bar = counting_bar(cases.len());
    let folder = args.file.parent().unwrap_or(Path::new(""));
    let has_pictures = cases.iter().any(|(_, case)| !case.images.is_empty());
    for batch in cases.chunks(if has_pictures { 1 } else { CASES_PER_BATCH }) {
        let read = |(line, case): &(usize, Case)| {
            query(case, folder).map_err(|error| located(*line, error))
        };
        let queries = batch.iter().map(read).collect::<Result<Vec<_>>>()?;
        for ((line, case), outcome) in
            batch.iter().zip(pollster::block_on(engine.score(&queries))?.outcomes)
        {
            let result = case.result(outcome).map_err(|error| located(*line, error))?;
            bar.suspend(|| print(&json_line(&result)))?;
        }
        bar.inc(batch.len() as u64);
    }
    Ok(())
}

/// Here, a case may also name its pictures by their paths from the folder that holds it.
fn query(case: &Case, folder: &Path) -> Result<Query> {
    let as_data_url = |picture: &String| {
        if picture.starts_with("data:") {
            return Ok(picture.clone());
        }
        let file = files::read_within(&folder.join(picture), PICTURE_BYTES)?;
        Ok(format!("data:;base64,{}", BASE64_STANDARD.encode(file)))
    };
    Ok(Query {
        images: case.images.iter().map(as_data_url).collect::<Result<_>>()?,
        ..case.query()
    })
}
