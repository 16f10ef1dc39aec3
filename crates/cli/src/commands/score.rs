use std::path::{Path, PathBuf};

use whosenorm_api::limits::PICTURE_BYTES;
use whosenorm_api::picture::Picture;
use whosenorm_api::scoring::{Case, Query, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::json_line;

use crate::files;
use crate::model_options::ModelOptions;
use crate::terminal::{counting_bar, print};

const CASES_PER_BATCH: usize = 256;
/// Each holds a copy of its pictures.
const CASES_WITH_PICTURES_PER_BATCH: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The cases, or - for standard input
    file: PathBuf,
    /// Also give each result's sum as read after each of the model's layers
    #[arg(long)]
    layers: bool,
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
    let neighbours = cases.chunk_by(|(_, a), (_, b)| a.images == b.images);
    let batches = neighbours.flat_map(|alike| match alike[0].1.images.is_empty() {
        true => alike.chunks(CASES_PER_BATCH),
        false => alike.chunks(CASES_WITH_PICTURES_PER_BATCH),
    });
    for batch in batches {
        let (first_line, first) = &batch[0];
        let images = data_urls(first, folder).map_err(|error| located(*first_line, error))?;
        let query = |(_, case): &(usize, Case)| Query {
            images: images.clone(),
            layers: args.layers,
            ..case.query()
        };
        let queries: Vec<Query> = batch.iter().map(query).collect();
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
fn data_urls(case: &Case, folder: &Path) -> Result<Vec<String>> {
    let as_data_url = |name: &String| {
        if name.starts_with("data:") {
            return Ok(name.clone());
        }
        let picture = Picture::from_file(&files::read_within(&folder.join(name), PICTURE_BYTES)?);
        Ok(picture.map_err(|error| error.within(name))?.data_url().to_string())
    };
    case.images.iter().map(as_data_url).collect()
}
