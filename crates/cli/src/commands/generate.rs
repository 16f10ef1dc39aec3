use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::scoring::{Message, Prompt};
use whosenorm_api::{Error, Result};

use crate::files;
use crate::model_options::ModelOptions;
use crate::terminal::{print, tell};

#[derive(clap::Args)]
pub struct Args {
    /// What to say to the model, or - for standard input
    prompt: String,
    /// Continue the text itself, with no chat template
    #[arg(long)]
    plain: bool,
    /// The chat's system message
    #[arg(long, conflicts_with = "plain")]
    system: Option<String>,
    #[arg(long, default_value = "0")]
    seed: u32,
    /// 0 always takes the likeliest token
    #[arg(long, default_value = "0.7")]
    temperature: f64,
    #[arg(long, default_value = "0.95")]
    top_p: f64,
    #[arg(long, value_name = "N", default_value = "256")]
    max_tokens: usize,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(args: Args) -> Result<()> {
    let Args { temperature, top_p, max_tokens, seed, .. } = args;
    let sampling = Sampling { temperature, top_p, max_tokens, stop: Vec::new() };
    sampling.check()?;
    let text = if args.prompt == "-" { files::read_text("-".as_ref())? } else { args.prompt };
    let system = args.system.map(|text| Message::new("system", text));
    let prompt = match args.plain {
        true => Prompt::Plain(text),
        false => Prompt::Chat(system.into_iter().chain([Message::new("user", text)]).collect()),
    };
    let generated = pollster::block_on(
        args.model.runner()?.generate(&[GenerationRequest::new(prompt, seed)], &sampling),
    )?;
    generated.completions.into_iter().try_for_each(|completion| match completion {
        Completion::Skipped { skipped } => Err(Error::input(skipped)),
        Completion::Text { text, cut } => {
            print(&(text.replace(|c: char| c.is_control() && !"\n\t".contains(c), " ") + "\n"))?;
            if cut {
                tell("The model had not finished. --max-tokens gives it more room.");
            }
            Ok(())
        }
    })
}
