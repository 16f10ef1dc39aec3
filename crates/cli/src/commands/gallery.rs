use std::path::PathBuf;

use whosenorm_api::Result;
use whosenorm_api::origin::Weights;
use whosenorm_eval::method::Method;
use whosenorm_packs::data::check_name_for_training;
use whosenorm_train::gallery::{Gallery, INSTRUCTIONS};
use whosenorm_train::translate::Language;
use whosenorm_tune::examples;

use super::pipeline::Pipeline;
use super::train::Tuning;
use crate::files;
use crate::model_options::ModelOptions;
use crate::pack_options::PackOptions;

#[derive(clap::Args)]
pub struct Args {
    /// English instructions in Alpaca's format [default: 32 built-in, model-written ones]
    data: Option<PathBuf>,
    #[command(flatten)]
    file: PackOptions,
    #[command(flatten)]
    pipeline: Pipeline,
    /// The languages to tune for and to ask in [default: en,zh,hi,fa,sw,el]
    #[arg(long, value_delimiter = ',')]
    language: Vec<Language>,
    /// The model that translates [default: --endpoint if given, else --model]
    #[arg(long, value_name = "MODEL", conflicts_with = "endpoint")]
    writer: Option<String>,
    /// Another base model for the grid. May be repeated
    #[arg(long, value_name = "MODEL")]
    also: Vec<String>,
    /// How many instructions to take [default: 32 for small, else all]
    #[arg(long, value_name = "N")]
    instructions: Option<usize>,
    /// The pack to measure on, which needs probes in each language
    #[arg(long, default_value = "geomlama")]
    pack: String,
    /// Probes in each language [default: 36 for small, else all]
    #[arg(long, value_name = "N")]
    sample: Option<std::num::NonZeroUsize>,
    /// [default: question for small, else listed]
    #[arg(long)]
    method: Option<Method>,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(args: Args) -> Result<()> {
    let preset = args.pipeline.preset(Gallery::small(), Gallery::paper());
    let mut languages = preset.languages;
    languages.retain(|language| args.language.is_empty() || args.language.contains(language));
    let gallery = Gallery {
        languages,
        instructions: args.instructions.or(preset.instructions),
        sample: args.sample.map(usize::from).or(preset.sample),
        method: args.method.unwrap_or(preset.method),
        tuning: args.tuning.over(preset.tuning),
    };
    args.data.iter().try_for_each(|data| check_name_for_training(&data.to_string_lossy()))?;
    let instructions = match &args.data {
        Some(path) => examples::instructions(&files::read(path)?)
            .map_err(|error| error.within(path.display()))?,
        None => examples::instructions(INSTRUCTIONS.as_bytes())?,
    };
    let benchmark = args.file.read_for_training(&args.pack, args.pipeline.seed)?;
    let weights = args.pipeline.preset(Weights::Q8_0, Weights::Q4_0);
    let names = std::iter::once(args.model.name()).chain(args.also.iter().map(String::as_str));
    let subjects =
        names.map(|name| args.model.subject(name, weights)).collect::<Result<Vec<_>>>()?;
    args.pipeline.run("Global Gallery", |project| {
        let writer = args.model.writer(args.writer.as_deref())?;
        gallery.run(project, (&instructions, writer), &subjects, &benchmark)
    })
}
