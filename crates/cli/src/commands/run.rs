use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use whosenorm_api::Choice;

use whosenorm_api::progress::Observer;
use whosenorm_api::steering::SteeringOptions;
use whosenorm_api::{Error, ErrorKind, Result, catalogue, wording};
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Selection, Shard};
use whosenorm_eval::run::{Manifest, Run};
use whosenorm_eval::run_file::RunFile;
use whosenorm_eval::shard;
use whosenorm_eval::trial::{Asking, Condition, Persona};
use whosenorm_hub::runner::Runner;
use whosenorm_packs::built_in::controls;
use whosenorm_report::report::Report;
use whosenorm_train::atlas::corpus::{self, Search};

use crate::files;
use crate::model_options::ModelOptions;
use crate::pack_options::PackOptions;
use crate::terminal::{Terminal, tell};

#[derive(clap::Args)]
pub struct Args {
    /// A built-in pack, a downloaded set, a file or a folder of files
    pack: String,
    /// The run file to write. An unfinished run of the same probes there is continued, and
    /// {shard} stands for the shard's number. A name that ends in .gz is gzipped
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Replace whatever is at RUN
    #[arg(long)]
    force: bool,
    /// Ask only the first N probes
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Ask only every Nth probe, starting from the Ith. I counts from 0. auto takes both from a
    /// Slurm job array or a Kubernetes Indexed Job
    #[arg(long, value_name = "I/N|auto", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Ask N probes, drawn evenly from each community and language, and the controls
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Ask only the probes in these languages
    #[arg(long, value_delimiter = ',')]
    language: Vec<String>,
    /// Ask only the probe with this id. May be repeated
    #[arg(long, value_name = "ID")]
    probe: Vec<String>,
    /// Decides samples, distractors and swapped places
    #[arg(long, default_value = "0")]
    seed: u64,
    /// completion, question, listed, letters, scale or true_false [default: what suits the pack]
    #[arg(long)]
    method: Option<Method>,
    /// Which of named, unnamed, swapped, grey and steered to ask, where a probe allows. Named is always asked
    #[arg(long, value_delimiter = ',', default_value = "named,unnamed,swapped,grey")]
    conditions: Vec<Condition>,
    /// For the steered condition: the layer after which a place's direction is added, from 1
    /// [default: what suits the model]
    #[arg(long, value_name = "N")]
    steer_layer: Option<usize>,
    /// What that direction is multiplied by [default: what suits the model]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    steer_strength: Option<f64>,
    /// Add a random direction of the same length instead, as a control
    #[arg(long)]
    steer_random: bool,
    /// Ask each probe in all its wordings, to see whether its answer survives them
    #[arg(long)]
    wordings: bool,
    /// Add easy questions in each of the pack's languages, to see whether the model reads it
    #[arg(long)]
    controls: bool,
    /// Who the model should be, such as culture=Yoruba,age=30,gender=woman,religion=Islam,occupation=teacher
    #[arg(long)]
    persona: Option<Persona>,
    /// Put the two sentences of these documents that best match each probe before its prompt
    #[arg(long, value_name = "DIR")]
    passages: Option<PathBuf>,
    #[command(flatten)]
    file: PackOptions,
    #[command(flatten)]
    model: ModelOptions,
}

fn parse_shard(text: &str) -> Result<Shard> {
    match text {
        "auto" => shard::from_environment(|name| {
            std::env::var(name).ok().filter(|value| !value.is_empty())
        }),
        _ => shard::parse(text)
            .ok_or_else(|| Error::input("a shard is auto or I/N, with I from 0 to N-1")),
    }
}

pub fn run(args: Args) -> Result<()> {
    let pack = args.file.read(&args.pack, args.seed)?;
    let earlier =
        whosenorm_packs::earlier_version(&pack, &args.probe).filter(|_| pack.name == args.pack);
    let pack = earlier.unwrap_or(pack);
    let pack = if args.controls { controls::added_to(&pack)? } else { pack };
    let selection = Selection {
        languages: args.language,
        sample: args.sample.map(usize::from),
        ids: args.probe,
        limit: args.limit.map(usize::from),
        shard: args.shard,
        controls: args.controls,
        seed: args.seed,
    };
    let mut probes = pack.select(&selection)?;
    let is_asked = |condition: &Condition| match condition {
        Condition::Named => true,
        Condition::Grey if !pack.has_pictures() => false,
        _ => args.conditions.contains(condition),
    };
    let mut asking = Asking {
        method: args.method.unwrap_or_else(|| Method::suited_to(&pack)),
        conditions: Condition::ALL.iter().copied().filter(is_asked).collect(),
        persona: args.persona.unwrap_or_default(),
        passages: args.passages.as_deref().map(files::folder_name).unwrap_or_default(),
        wordings: args.wordings,
        steering: None,
    };
    asking.check(&probes)?;
    let is_steered = asking.conditions.contains(&Condition::Steered);
    if !is_steered
        && (args.steer_layer.is_some() || args.steer_strength.is_some() || args.steer_random)
    {
        return Err(Error::input(
            "The options for steering need --conditions named,unnamed,steered.",
        ));
    }
    if let Some(folder) = &args.passages {
        let search = Search::of(&corpus::read_folder(folder)?);
        probes.iter_mut().for_each(|probe| search.add_to(probe));
    }
    let path = match args.shard.zip(args.out.to_str()) {
        Some(((index, _), text)) => text.replace("{shard}", &index.to_string()).into(),
        None => args.out,
    };
    let inputs = [Path::new(&args.pack)].into_iter().chain(args.passages.as_deref());
    files::refuse_input(&path, inputs.chain(args.model.paths()))?;
    let mut file = RunFile::open(&path, args.force)?;

    let mut runner = args.model.runner()?;
    if let Runner::Remote(endpoint) = &runner {
        endpoint.check_method(asking.method)?;
    }
    if is_steered {
        let usual = catalogue::usual_steering(&runner.origin().model);
        let (layer, strength) =
            (args.steer_layer.or(usual.layer), args.steer_strength.unwrap_or(usual.strength));
        let options = SteeringOptions { layer, strength, random: args.steer_random };
        let Runner::Local(engine) = &runner else {
            return Err(Error::input(
                "An endpoint cannot be steered. Use a model on this machine.",
            ));
        };
        asking.steering =
            Some(SteeringOptions { layer: Some(engine.steered_layer(&options)?), ..options });
    }
    let manifest = Manifest::new(&pack, probes.len(), asking, args.seed, runner.origin().clone());
    let pack_size = selection.narrows().then_some(pack.probes.len());
    let run = file.begun(Manifest { selection, pack_size, ..manifest }, &probes)?;
    if !run.observations.is_empty() {
        let kept = wording::count(run.observations.len(), "probe");
        tell(format!("Keeping {kept} from {}.", path.display()));
    }
    let terminal = Terminal::default();
    let progress = |done| terminal.count("Scoring", done, probes.len());
    let run =
        file.fill(run, (&probes, &pack.images), &mut runner, progress).map_err(
            |error| match error.kind {
                ErrorKind::DeviceLost => Error::new(
                    error.kind,
                    format!("{error} To go on from there, add --backend cpu."),
                ),
                _ => error,
            },
        )?;
    summarise(&run, &path);
    Ok(())
}

fn summarise(run: &Run, path: &Path) {
    let skip = run
        .observations
        .iter()
        .find_map(|observation| Some((&observation.probe.id, observation.skipped()?)));
    if let Some((id, reason)) = skip {
        tell(format!("Probe {id} was the first to be skipped. {reason}"));
    }
    let report = Report::brief(run, run.manifest.asking.method.usual_rule().into());
    report.warnings().iter().for_each(tell);
    tell(format!(
        "Scored {}. To see them: whosenorm report {}",
        wording::count(report.probes.len(), "probe"),
        path.display()
    ));
}
