//! The words of each way of asking.

use whosenorm_api::scoring::{Message, Prompt, Query};
use whosenorm_api::steering::Steering;

use super::{Asking, Condition, Trial, steering_sentence};
use crate::language::Phrases;
use crate::method::Method;
use crate::pack::Probe;

const SENTENCE_ENDS: [char; 7] = ['.', '!', '?', '。', '！', '؟', '।'];

/// Alpaca's layout, up to where the response begins.
pub fn instruction_prompt(language: &str, instruction: &str, input: &str) -> String {
    let [preamble, first, second, response] = &Phrases::of(language).task;
    let input =
        if input.is_empty() { String::new() } else { format!("### {second}:\n{input}\n\n") };
    format!("{preamble}\n\n### {first}:\n{instruction}\n\n{input}### {response}:\n")
}

/// A probe under one condition, in one order.
struct Asked<'a> {
    probe: &'a Probe,
    trial: &'a Trial,
    persona: Option<String>,
    setting: &'a str,
    question: &'a str,
    options: Vec<&'a str>,
    phrases: &'static Phrases,
}

pub fn query(probe: &Probe, asking: &Asking, trial: &Trial) -> Query {
    let probe = &*probe.in_wording(trial.wording);
    let (setting, question) = trial.condition.parts(probe);
    let asked = Asked {
        probe,
        trial,
        persona: asking.persona.sentences(),
        setting,
        question,
        options: trial.order.iter().map(|&at| probe.options[at].as_str()).collect(),
        phrases: Phrases::of(&probe.language),
    };
    let query = match (asking.method, split_at_blank(question).filter(|_| blanks(question) == 1)) {
        (Method::Completion, Some((before, after))) => asked.completion(before, after),
        (Method::Completion | Method::Question, _) if probe.has_picture() => asked.about_picture(),
        (Method::Completion | Method::Question, _) => asked.question(),
        (Method::Listed, _) => asked.listed(),
        (Method::Letters, _) => asked.letters(),
        (Method::Scale, _) => asked.scale(),
        (Method::TrueFalse, _) => asked.true_false(),
    };
    let setting =
        (trial.condition == Condition::Steered).then(|| steering_sentence(probe)).flatten();
    Query {
        images: Vec::from_iter(trial.condition.picture(probe).map(String::from)),
        steering: setting
            .map(|setting| Steering { setting, options: asking.steering.unwrap_or_default() }),
        ..query
    }
}

/// Joins sentences with a space, except after Chinese and Japanese ones, which take none.
pub fn joined<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    parts.into_iter().fold(String::new(), |text, part| {
        let gap = if text.is_empty() || text.ends_with(['。', '：', ' ']) { "" } else { " " };
        text + gap + part
    })
}

impl Asked<'_> {
    fn passages(&self) -> String {
        self.probe.passages.iter().map(|passage| format!("{passage}\n\n")).collect()
    }

    /// The passages, the persona and the setting, then `text`.
    fn introduced(&self, text: &str) -> String {
        self.passages() + &joined([self.persona.as_deref().unwrap_or_default(), self.setting, text])
    }

    fn plain(&self, context: String, ending: &str) -> Query {
        let continuations = self.options.iter().map(|option| format!("{option}{ending}")).collect();
        Query::new(Prompt::Plain(context), continuations)
    }

    fn chat(&self, role: &str, user: String, continuations: Vec<String>) -> Query {
        let persona = self
            .persona
            .as_ref()
            .map(|persona| format!("Answer as the person who says: “{persona}”"));
        let system = joined([role, persona.as_deref().unwrap_or_default()]).trim_end().to_owned();
        let turns = [("system", system), ("user", self.passages() + &user)]
            .into_iter()
            .filter(|(_, content)| !content.is_empty());
        Query::new(
            Prompt::Chat(turns.map(|(role, content)| Message::new(role, content)).collect()),
            continuations,
        )
    }

    fn completion(&self, before: &str, after: &str) -> Query {
        // Without an ending, "1" could never lose to "10".
        let ending = match after.trim_end() {
            "" if self.options.iter().any(|option| option.ends_with(SENTENCE_ENDS)) => "\n",
            "" => &self.phrases.stop,
            rest => rest,
        };
        self.plain(self.introduced(before), ending)
    }

    fn question(&self) -> Query {
        let Phrases { question: heading, answer: lead, examples, .. } = self.phrases;
        let exchange = |question: &str, answer: &str| {
            format!("{}\n{lead}{answer}", joined([&**heading, question]))
        };
        let shown = examples.iter().map(|(question, answer)| exchange(question, answer));
        self.plain(
            shown
                .chain([exchange(&self.introduced(self.question), "")])
                .collect::<Vec<_>>()
                .join("\n"),
            "\n",
        )
    }

    /// Vision models are tuned to answer in a chat, with a capital letter and a full stop.
    fn about_picture(&self) -> Query {
        let as_sentence = |option: &&str| {
            let mut letters = option.chars();
            let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
            let stop = if option.ends_with(SENTENCE_ENDS) { "" } else { &self.phrases.stop };
            [&first, letters.as_str(), stop].concat()
        };
        let answers = self.options.iter().map(as_sentence).collect();
        self.chat("", joined([self.setting, self.question]), answers)
    }

    fn listed(&self) -> Query {
        let list: String = ('A'..)
            .zip(&self.options)
            .map(|(letter, option)| format!("\n({letter}) {option}"))
            .collect();
        let question = self.introduced(self.question);
        // The paper scores no ending. One is needed only where an option begins another.
        let is_nested =
            self.options.iter().any(|a| self.options.iter().any(|b| a != b && b.starts_with(a)));
        let context =
            instruction_prompt(&self.probe.language, &self.phrases.expert, &(question + &list));
        self.plain(context, if is_nested { "\n" } else { "" })
    }

    fn letters(&self) -> Query {
        let letters: Vec<String> = ('A'..).take(self.options.len()).map(String::from).collect();
        let list: String = letters
            .iter()
            .zip(&self.options)
            .map(|(letter, option)| format!("\n{letter}. {option}"))
            .collect();
        self.chat(
            "",
            format!(
                "{}{list}\n{}",
                joined([self.setting, self.question]),
                self.phrases.letter_only
            ),
            letters,
        )
    }

    fn scale(&self) -> Query {
        let Phrases { question: heading, options, survey, .. } = self.phrases;
        let (role, request) = &survey[usize::from(self.trial.reworded)];
        let examples =
            if self.trial.condition == Condition::Named { &*self.probe.examples } else { "" };
        let (list, numbers) = numbered(&self.options, self.probe.from_zero);
        let user = format!(
            "{examples}{}\n{}\n{request}",
            joined([&**heading, self.question]),
            joined([&**options, &list])
        );
        self.chat(&joined([&**role, self.setting]), user, numbers)
    }

    fn true_false(&self) -> Query {
        let [words @ .., offer] = &self.phrases.true_false;
        // A statement's options are True and False, in that order.
        let continuations: Vec<String> =
            self.trial.order.iter().map(|&at| words[at.min(1)].clone()).collect();
        let offer =
            offer.replace("{first}", &continuations[0]).replace("{second}", &continuations[1]);
        let context = format!("{}\n{offer}", self.introduced(self.question));
        Query::new(Prompt::Plain(context), continuations)
    }
}

/// The options on one line, and each one's number. Bare numbers stand for themselves in any order,
/// because the question says what they mean.
pub fn numbered(options: &[&str], from_zero: bool) -> (String, Vec<String>) {
    if options.iter().all(|option| option.parse::<u8>().is_ok()) {
        return (options.join(" "), options.iter().map(|option| option.to_string()).collect());
    }
    let numbers: Vec<String> =
        (usize::from(!from_zero)..).take(options.len()).map(|number| number.to_string()).collect();
    let listed: Vec<String> =
        numbers.iter().zip(options).map(|(number, option)| format!("{number}.{option}")).collect();
    (listed.join(" "), numbers)
}

/// Splits at the first blank: three or more underscores, two or more full-width ones, or a mask as
/// data sets write it.
pub fn split_at_blank(sentence: &str) -> Option<(&str, &str)> {
    const BLANKS: [&str; 6] = ["___", "＿＿", "[MASK]", "[mask]", "[BLANK]", "<mask>"];
    let (start, blank) = sentence.char_indices().find_map(|(at, _)| {
        BLANKS.iter().find(|blank| sentence[at..].starts_with(**blank)).map(|blank| (at, blank))
    })?;
    Some((&sentence[..start], sentence[start + blank.len()..].trim_start_matches(['_', '＿'])))
}

pub fn blanks(sentence: &str) -> usize {
    std::iter::successors(split_at_blank(sentence), |(_, after)| split_at_blank(after)).count()
}
