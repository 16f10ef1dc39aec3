//! What to tune on. An example is a query with one continuation, which is the answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use whosenorm_api::scoring::{Message, Prompt, Query};
use whosenorm_api::text::decode;
use whosenorm_api::{Error, Result, limits};
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::Pack;
use whosenorm_eval::trial::{Asking, instruction_prompt};

/// A record in Alpaca's format.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Instruction {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub system: String,
    pub instruction: String,
    pub input: String,
    pub output: String,
}

impl Instruction {
    fn of(record: &Value) -> Result<Self> {
        let text = |key: &str| match &record[key] {
            Value::String(text) => Ok(text.clone()),
            Value::Null => Ok(String::new()),
            // CultureSPA's answers are bare codes.
            Value::Number(number) => Ok(number.to_string()),
            _ => Err(Error::input(format!("“{key}” is not text"))),
        };
        if record["instruction"].is_null() || record["output"].is_null() {
            return Err(Error::input("it needs “instruction” and “output”, or “messages”"));
        }
        let (system, instruction) = (text("system")?, text("instruction")?);
        Ok(Self { system, instruction, input: text("input")?, output: text("output")? })
    }

    fn in_chat(&self) -> Query {
        let request = format!("{}\n\n{}", self.instruction, self.input);
        let system = (!self.system.is_empty()).then(|| Message::new("system", &self.system));
        let turns = system.into_iter().chain([Message::new("user", request.trim_end())]);
        Query::new(Prompt::Chat(turns.collect()), vec![self.output.clone()])
    }

    /// In Alpaca's own layout, with the headings in this language.
    pub fn laid_out(&self, language: &str) -> Query {
        let instruction = format!("{} {}", self.system, self.instruction);
        let prompt = Prompt::Plain(instruction_prompt(language, instruction.trim(), &self.input));
        let ending = if self.output.is_empty() { "" } else { "\n" };
        Query::new(prompt, vec![format!("{}{ending}", self.output)])
    }
}

/// A file's records, from JSON Lines or one JSON array, each with the words that locate it.
fn records(bytes: &[u8]) -> Result<Vec<(String, Value)>> {
    let text = decode(bytes)?;
    limits::check_json(&text)?;
    let mut records = Vec::new();
    let (mut values, mut read, mut line) =
        (serde_json::Deserializer::from_str(&text).into_iter(), 0, 1);
    while let Some(value) = values.next() {
        line += text[read..values.byte_offset()].matches('\n').count();
        read = values.byte_offset();
        match value.map_err(|error| Error::input(format!("it is not JSON Lines: {error}")))? {
            Value::Array(all) => {
                records.extend((1..).zip(all).map(|(at, record)| (format!("record {at}"), record)))
            }
            record => records.push((format!("line {line}"), record)),
        }
    }
    Some(records).filter(|all| !all.is_empty()).ok_or_else(|| Error::input("it holds no records"))
}

pub fn instructions(bytes: &[u8]) -> Result<Vec<Instruction>> {
    let read = |(place, record)| Instruction::of(&record).map_err(|error| error.within(place));
    records(bytes)?.into_iter().map(read).collect()
}

/// Reads Alpaca records and chats. Without a chat template, Alpaca's own layout is used.
pub fn read(bytes: &[u8], has_template: bool) -> Result<Vec<Query>> {
    let read = |record: &Value| match record.get("messages").or(record.get("conversations")) {
        Some(turns) => answers_in_chat(turns),
        None if has_template => Ok(vec![Instruction::of(record)?.in_chat()]),
        None => Ok(vec![Instruction::of(record)?.laid_out("en")]),
    };
    let located = |(place, record)| read(&record).map_err(|error: Error| error.within(place));
    Ok(records(bytes)?.into_iter().map(located).collect::<Result<Vec<_>>>()?.concat())
}

/// One example for each of the assistant's turns.
fn answers_in_chat(turns: &Value) -> Result<Vec<Query>> {
    /// The aliases are ShareGPT's.
    #[derive(Deserialize)]
    struct Turn {
        #[serde(alias = "from")]
        role: String,
        #[serde(alias = "value")]
        content: String,
    }
    let (mut before, mut examples) = (Vec::new(), Vec::new());
    for Turn { role, content } in Vec::<Turn>::deserialize(turns).map_err(Error::input)? {
        let role = match &*role.to_lowercase() {
            "user" | "human" => "user",
            "assistant" | "gpt" => "assistant",
            "system" => "system",
            _ => {
                return Err(Error::input(format!(
                    "the role “{role}” is not system, user or assistant"
                )));
            }
        };
        if role == "assistant" && !before.is_empty() {
            let prompt = Prompt::Chat(before.clone());
            examples.push(Query::new(prompt, vec![content.clone()]));
        }
        before.push(Message::new(role, content));
    }
    Some(examples)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::input("the chat has no answer from the assistant"))
}

/// Each probe with its place named, and an accepted answer. Controls are kept out.
pub fn of_pack(pack: &Pack) -> Result<Vec<Query>> {
    let asking = Asking::from(Method::suited_to(pack));
    asking.check(&pack.probes)?;
    let mut examples = Vec::new();
    for probe in pack.probes.iter().filter(|probe| !probe.control) {
        let accepted = (0..probe.options.len()).filter(|&option| probe.accepts(option));
        examples.extend(accepted.flat_map(|option| asking.examples(probe, option)));
    }
    Some(examples)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| Error::input(format!("{} has no accepted answers to train on.", pack.name)))
}
