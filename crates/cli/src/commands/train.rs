use std::path::{Path, PathBuf};

use whosenorm_api::Result;
use whosenorm_api::origin::Weights;
use whosenorm_api::scoring::Query;
use whosenorm_packs::data::{check_for_training, check_name_for_training};
use whosenorm_train::lora::Training;
use whosenorm_tune::Settings;
use whosenorm_tune::examples;

use crate::files;
use crate::model_options::ModelOptions;
use crate::pack_options::PackOptions;
use crate::terminal::{Terminal, tell};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// Rank 8, one epoch, and at most 100,000 tokens
    Small,
    /// CultureSPA's settings
    Culturespa,
    /// Global Gallery's settings, over 4-bit weights
    Gallery,
}

/// Changes to a preset.
#[derive(clap::Args)]
#[command(next_help_heading = "Tuning options")]
pub struct Tuning {
    /// Take this many steps, however many epochs that is
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Go through all the examples this often
    #[arg(long, value_name = "N", conflicts_with = "steps")]
    epochs: Option<usize>,
    #[arg(long, value_name = "R")]
    learning_rate: Option<f64>,
    #[arg(long, value_name = "N")]
    rank: Option<usize>,
    #[arg(long)]
    alpha: Option<f32>,
    /// Examples in a step
    #[arg(long, value_name = "N")]
    batch: Option<usize>,
    /// Leave out examples that are longer than this
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
}

impl Tuning {
    pub fn over(&self, preset: Settings) -> Settings {
        Settings {
            steps: self.steps,
            epochs: self.epochs.unwrap_or(preset.epochs),
            token_budget: preset.token_budget.filter(|_| self.epochs.is_none()),
            learning_rate: self.learning_rate.unwrap_or(preset.learning_rate),
            rank: self.rank.unwrap_or(preset.rank),
            alpha: self.alpha.unwrap_or(preset.alpha),
            batch: self.batch.unwrap_or(preset.batch),
            max_tokens: self.max_tokens.unwrap_or(preset.max_tokens),
            ..preset
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines of Alpaca records or of chats, or a pack with accepted answers
    data: String,
    /// The adapter's folder. Unfinished training there is continued
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace another adapter in DIR
    #[arg(long)]
    force: bool,
    #[arg(long, default_value = "small")]
    preset: Preset,
    /// Decides the starting values, the order of the examples and the dropout
    #[arg(long, default_value = "0")]
    seed: u64,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    file: PackOptions,
    #[command(flatten)]
    model: ModelOptions,
}

/// Tries a file as records, then as a pack. If both fail, the error is the one about records.
fn read(data: &str, file: &PackOptions, has_template: bool) -> Result<Vec<Query>> {
    let (path, as_pack) = (Path::new(data), || file.read(data, 0));
    let examples_of = |pack| check_for_training(&pack).and_then(|()| examples::of_pack(&pack));
    if data != "-" && (!path.exists() || path.is_dir()) {
        return examples_of(as_pack()?);
    }
    examples::read(&files::read(path)?, has_template)
        .or_else(|error| examples_of(as_pack().map_err(|_| error.within(data))?))
}

pub fn run(args: Args) -> Result<()> {
    args.model.refuse_endpoint("Training")?;
    check_name_for_training(&args.data)?;
    let (preset, weights) = match args.preset {
        Preset::Small => (Settings::SMALL, Weights::Full),
        Preset::Culturespa => (Settings::CULTURESPA, Weights::Full),
        Preset::Gallery => (Settings::GALLERY, Weights::Q4_0),
    };
    let (subject, terminal) =
        (args.model.subject(args.model.name(), weights)?, Terminal::default());
    let checkpoint = subject.model.open(&terminal)?.with_weights(subject.weights);
    let training = Training {
        checkpoint: &checkpoint,
        settings: &Settings { seed: args.seed, ..args.tuning.over(preset) },
        backend: subject.backend,
        out: &args.out,
        replace: args.force,
        observer: &terminal,
    };
    let record = training.run(&read(
        &args.data,
        &args.file,
        checkpoint.tokenizer.chat_template.is_some(),
    )?)?;
    tell(format!("Trained {} on {}: {record}.", record.plan.model, record.device));
    tell(format!("To use it, add --adapter {}", args.out.display()));
    Ok(())
}
