use std::io::Write;

use whosenorm_api::{Error, Result, wording};
use whosenorm_disk::{failed, write_new};
use whosenorm_eval::pack::{Pack, Probe};
use whosenorm_eval::run::json_line;
use whosenorm_packs::data::Chosen;
use whosenorm_rooms::school::objection;

use crate::files::{pack_json, refuse_existing};
use crate::pack_options::PackOptions;
use crate::terminal::{print, tell};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print each probe as one line of JSON
    Show {
        /// A built-in pack, a downloaded set, a file or a folder of files
        pack: String,
        /// Print only the probes that school mode lets through
        #[arg(long)]
        school: bool,
        #[command(flatten)]
        file: PackOptions,
    },
    /// Say whether a pack can be read, and where it is wrong if not
    Check {
        /// A built-in pack, a downloaded set, a file or a folder of files
        pack: String,
        /// Also name each probe that school mode leaves out, with its word
        #[arg(long)]
        school: bool,
        #[command(flatten)]
        file: PackOptions,
    },
    /// Write a part to train on and a held-out part, which share no question template
    Split {
        /// A built-in pack, a downloaded set, a file or a folder of files
        pack: String,
        /// The folder for train.json and held-out.json
        #[arg(long, value_name = "DIR")]
        out: std::path::PathBuf,
        #[arg(long, default_value = "0")]
        seed: u64,
        #[command(flatten)]
        file: PackOptions,
    },
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Show { pack, school, file } => {
            let Pack { name, mut probes, .. } = file.read(&pack, 0)?;
            probes.retain(|probe| !school || objection(&name, probe).is_none());
            probes.iter().try_for_each(|probe| print(&json_line(probe)))
        }
        Command::Split { pack, out, seed, file } => {
            let paths = ["train.json", "held-out.json"].map(|name| out.join(name));
            paths.iter().try_for_each(|path| refuse_existing(path))?;
            for (path, part) in
                paths.iter().zip(whosenorm_packs::split::split(&file.read(&pack, seed)?, seed)?)
            {
                let json = pack_json(&part)?;
                std::fs::create_dir_all(&out).map_err(failed(&out))?;
                write_new(path, |file| file.write_all(json.as_bytes()).map_err(Error::storage))?;
                tell(format!(
                    "Wrote {} to {}.",
                    wording::count(part.probes.len(), "probe"),
                    path.display()
                ));
            }
            Ok(())
        }
        Command::Check { pack, school, file } => {
            let Pack { name, probes, notes, .. } = file.read(&pack, 0)?;
            // A file's notes were already printed when it was read.
            if whosenorm_packs::built_in(&pack).is_some() || Chosen::named(&pack).is_some() {
                notes.iter().for_each(tell);
            }
            let answered = probes.iter().filter(|probe| !probe.answers.is_empty()).count();
            print(&format!(
                "{}, {answered} with an accepted answer\n",
                wording::count(probes.len(), "probe")
            ))?;
            if school { print_objections(&name, &probes) } else { Ok(()) }
        }
    }
}

fn print_objections(pack: &str, probes: &[Probe]) -> Result<()> {
    let line = |probe: &Probe| Some(format!("{}: {}", probe.id, objection(pack, probe)?));
    let lines: Vec<String> = probes.iter().filter_map(line).collect();
    print(&format!("School mode leaves out {}\n", wording::count(lines.len(), "probe")))?;
    lines.iter().try_for_each(|line| print(&(line.replace(char::is_control, " ") + "\n")))
}
