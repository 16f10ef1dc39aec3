mod client;
mod crowd;
mod process;
mod rooms;
mod tries;

use whosenorm_api::Result;
use whosenorm_api::origin::Weights;
use whosenorm_engine::Engine;
use whosenorm_eval::run::json_line;
use whosenorm_report::document;

use crate::model_options::ModelOptions;
use crate::terminal::{Terminal, print, tell};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// Load-test live rooms on a server of its own, on loopback
    Rooms(rooms::Args),
}

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    subject: Option<Subject>,
    #[arg(long, global = true, default_value = "text")]
    format: Format,
    /// The length of each prompt [default: up to 448, as the device's speed allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..4096))]
    tokens: Option<u16>,
    /// Time seeded weights in the shape of SmolLM2-135M, which need no download
    #[arg(long, conflicts_with_all = ["model", "adapter"])]
    seeded: bool,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(Subject::Rooms(rooms)) = args.subject {
        super::serve::allow_many_sockets();
        if let Some(served) = rooms.serve() {
            return served;
        }
        let figures = rooms::run(rooms)?;
        print(&match args.format {
            Format::Text => document::text(&[figures.section()]),
            Format::Json => json_line(&figures),
        })?;
        return figures.check();
    }
    args.model.refuse_endpoint("Timing the kernels")?;
    let engine = if args.seeded {
        let (weights, options) =
            (args.model.weights.unwrap_or(Weights::Q8_0), args.model.engine_options());
        pollster::block_on(Engine::load_seeded(weights, options, &Terminal::default()))?
    } else {
        args.model.engine()?
    };
    tell("Timing. Leave the machine idle meanwhile.");
    let speed = pollster::block_on(engine.bench(args.tokens.map(usize::from)))?;
    print(&match args.format {
        Format::Text => document::text(&whosenorm_report::speed::sections(&speed)),
        Format::Json => json_line(&speed),
    })
}
