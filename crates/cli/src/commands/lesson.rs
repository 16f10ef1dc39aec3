use std::path::Path;

use whosenorm_api::wording::count;
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::Method;
use whosenorm_eval::run::{RunSource, json_line};
use whosenorm_rooms::lesson::{BUILT_IN, Lesson};

use crate::files;
use crate::model_options::ModelOptions;
use crate::terminal::{print, tell};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a built-in lesson's file, to copy and edit: demo, class or workshop
    Show { name: String },
    /// Say whether a lesson can be read, and what school mode would leave out
    Check {
        /// A built-in name or a file
        lesson: String,
    },
    /// Print a pack of the probes that these lessons can ask in one way
    Pack {
        #[arg(required = true, value_name = "LESSON")]
        lessons: Vec<String>,
        #[arg(long, default_value = "completion")]
        method: Method,
    },
    /// Ask a model a lesson's questions, and print each answer as one line of JSON
    Record {
        /// A built-in name or a file
        lesson: String,
        /// Only the steps from this pack
        #[arg(long)]
        pack: Option<String>,
        #[command(flatten)]
        model: ModelOptions,
    },
}

/// A file wins over a lesson of the same name.
fn read(name: &str) -> Result<Lesson> {
    let built_in = Lesson::built_in_text(name).filter(|_| !Path::new(name).is_file());
    let bytes = built_in.map_or_else(|| files::read(Path::new(name)), |text| Ok(text.into()))?;
    Lesson::read(&bytes).map_err(|error| error.within(name))
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Show { name } => print(Lesson::built_in_text(&name).ok_or_else(|| {
            Error::input(format!("“{name}” is not one of the lessons {}.", BUILT_IN.join(", ")))
        })?),
        Command::Check { lesson } => {
            let mut lesson = read(&lesson)?;
            let title = lesson.title.replace(char::is_control, " ");
            print(&format!(
                "{title}: {}, {}\n",
                count(lesson.steps.len(), "step"),
                count(lesson.minutes() as usize, "minute")
            ))?;
            let objections = lesson.objections();
            match lesson.keep_to_school(&[]) {
                0 => {}
                removed => tell(format!("School mode leaves out {}.", count(removed, "probe"))),
            }
            for (at, objection) in objections {
                tell(format!("Step {}: {objection}.", at + 1).replace(char::is_control, " "));
            }
            Ok(())
        }
        Command::Record { lesson, pack, model } => {
            let (mut lesson, mut runner) = (read(&lesson)?, model.runner()?);
            lesson.steps.retain(|step| pack.as_ref().is_none_or(|pack| step.pack == *pack));
            lesson.questions().values().try_for_each(|question| {
                print(&json_line(&pollster::block_on(
                    question.ask(&mut runner, RunSource::Recorded),
                )?))
            })
        }
        Command::Pack { lessons, method } => {
            let lessons = lessons.iter().map(|name| read(name)).collect::<Result<Vec<_>>>()?;
            print(&json_line(&Lesson::pack(&lessons, method)?))
        }
    }
}
