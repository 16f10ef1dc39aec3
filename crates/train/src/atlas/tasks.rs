//! The small tasks that a model does on each sentence. Their words are in `data/atlas.json`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use whosenorm_api::Result;
use whosenorm_api::generation::{Completion, Generator, Sampling};
use whosenorm_api::random::Random;
use whosenorm_api::scoring::{Prompt, Query, Scorer};

use crate::Journal;
use crate::words::few_shot_request;

#[derive(Deserialize)]
struct Task {
    task: String,
    shown: Vec<(String, String)>,
}

static TASKS: LazyLock<HashMap<String, Task>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../data/atlas.json")).expect("a test runs every task")
});

pub struct Prompter<'a, 'b, M> {
    pub journal: &'a mut Journal<'b>,
    pub model: &'a mut M,
    pub random: Random,
}

impl<M: Scorer + Generator> Prompter<'_, '_, M> {
    pub fn generate(
        &mut self,
        (name, label): (&str, &str),
        requests: &[String],
        temperature: f64,
    ) -> Result<Vec<Completion>> {
        let Task { task, shown } = &TASKS[name];
        let shown = || shown.iter().map(|(asked, answered)| (&**asked, &**answered));
        // A seed has no effect at temperature 0, and varying it would only cause misses in the
        // journal.
        let random = |parent: &mut Random| {
            Random::new(if temperature == 0.0 { 0 } else { parent.below(1 << 31) as u64 })
        };
        let requests: Vec<_> = requests
            .iter()
            .map(|request| few_shot_request(task, shown(), request, &mut random(&mut self.random)))
            .collect();
        // JSON may well take several lines.
        let stop = if name == "profile" { Vec::new() } else { vec!["\n".into()] };
        self.journal.generate(
            label,
            self.model,
            &requests,
            &Sampling { temperature, top_p: 0.95, max_tokens: 96, stop },
        )
    }

    /// Whether "Yes" is likelier than "No". `None` where the model could not be asked.
    pub fn judge(
        &mut self,
        (name, label): (&str, &str),
        cases: &[String],
    ) -> Result<Vec<Option<bool>>> {
        let Task { task, shown } = &TASKS[name];
        let asked = |case: &str| format!("{case}\nQuestion: {task}\nAnswer:");
        let shown: String =
            shown.iter().map(|(case, answer)| format!("{} {answer}\n\n", asked(case))).collect();
        let query = |case: &String| {
            Query::new(
                Prompt::Plain(shown.clone() + &asked(case)),
                vec![" Yes".into(), " No".into()],
            )
        };
        let sums =
            self.journal.score(label, self.model, &cases.iter().map(query).collect::<Vec<_>>())?;
        Ok(sums.into_iter().map(|sums| sums.map(|sums| sums.first() > sums.last())).collect())
    }
}
