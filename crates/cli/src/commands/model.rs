use std::path::PathBuf;

use whosenorm_api::catalogue::{self, DEFAULT_MODEL};
use whosenorm_api::listing::HubId;
use whosenorm_api::origin::Weights;
use whosenorm_api::{Error, Result, wording};
use whosenorm_disk::write_new;
use whosenorm_hub::store::Store;
use whosenorm_model::Checkpoint;
use whosenorm_report::document::{self, Section};

use crate::terminal::{Terminal, print, tell};

#[derive(clap::Args)]
pub struct Target {
    /// A hub id, a folder of safetensors or a GGUF file
    #[arg(default_value = DEFAULT_MODEL)]
    model: String,
    /// full, q8_0 or q4_0
    #[arg(long, default_value = "q8_0")]
    weights: Weights,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the catalogue, and what was checked with each model
    List,
    /// Download and quantize a model, and print where its files are
    Get(Target),
    /// Print a model's shape, weight types and hashes
    Info {
        /// A hub id, a folder of safetensors or a GGUF file
        #[arg(default_value = DEFAULT_MODEL)]
        model: String,
    },
    /// Write a model as one GGUF file
    Convert {
        #[command(flatten)]
        target: Target,
        #[arg(long, value_name = "FILE.gguf")]
        out: PathBuf,
    },
    /// Delete a downloaded model and the files quantized from it
    Remove {
        /// A hub id
        model: String,
    },
}

pub fn run(command: Command) -> Result<()> {
    let (store, terminal) = (Store::from_environment()?, Terminal::default());
    let open = |model: &str| store.find(model, &terminal)?.open(&terminal);
    match command {
        Command::List => print(&document::text(&list(&store))),
        Command::Get(Target { model, weights }) => {
            let local = store.at_precision(&store.find(&model, &terminal)?, weights, &terminal)?;
            local.files.iter().try_for_each(|file| print(&format!("{}\n", file.path.display())))
        }
        Command::Info { model } => print(&document::text(&[describe(&open(&model)?)])),
        Command::Convert { target: Target { model, weights }, out } => {
            crate::files::refuse_existing(&out)?;
            let checkpoint = open(&model)?.with_weights(weights);
            write_new(&out, |file| checkpoint.write_gguf(file, &terminal))?;
            tell(format!("Wrote {} to {}.", checkpoint.info(), out.display()));
            Ok(())
        }
        Command::Remove { model } => store.remove(
            &HubId::parse(&model)
                .ok_or_else(|| Error::input(format!("“{model}” is not a hub id.")))?,
        ),
    }
}

fn list(store: &Store) -> Vec<Section> {
    let section = |entry: &catalogue::Entry| {
        let stored = HubId::parse(&entry.id).and_then(|id| store.stored(&id));
        Section::titled(&entry.id).with_facts([
            (
                "About",
                format!("{} parameters, {}, {}", entry.parameters, entry.languages, entry.licence),
            ),
            ("Checked", entry.checked.clone()),
            ("Downloaded", stored.map_or("no".into(), |listing| wording::size(listing.size()))),
        ])
    };
    catalogue::entries().iter().map(section).collect()
}

fn describe(checkpoint: &Checkpoint) -> Section {
    let (config, info) = (&checkpoint.config, checkpoint.info());
    let formats: Vec<_> = checkpoint.formats().into_iter().map(|format| format.name()).collect();
    let pictures = checkpoint.vision.as_ref().map(|vision| {
        format!("{} pixels square, as {} tokens", vision.config.side, vision.config.tokens())
    });
    Section::titled(&info.name).with_facts([
        ("Architecture", checkpoint.architecture.name.into()),
        (
            "Shape",
            format!("{} layers of width {}, {} heads", config.layers, config.hidden, config.heads),
        ),
        ("Pictures", pictures.unwrap_or("none".into())),
        ("Vocabulary", config.vocabulary.to_string()),
        ("Context", config.context.to_string()),
        ("Weights", format!("{} in {}", wording::size(checkpoint.bytes()), formats.join(", "))),
        ("Source SHA-256", info.source_sha256),
        ("Tokenizer SHA-256", info.tokenizer_sha256),
        ("Template SHA-256", info.template_sha256.unwrap_or("no chat template".into())),
    ])
}
