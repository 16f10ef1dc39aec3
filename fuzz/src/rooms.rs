//! A lesson's file, or a new room's request and then a message a line. Then every view of the room.

use serde_json::{from_slice, json};
use whosenorm_api::Choice;
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Outcome, Query, Scored, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::{Run, RunSource};
use whosenorm_rooms::lesson::Lesson;
use whosenorm_rooms::room::wire::{Hello, NewRoom, Numbered, Role, tidy_code};
use whosenorm_rooms::room::{Download, Room, Settings};

use crate::checked_in;

pub fn read(input: &[u8]) -> Result<()> {
    let mut lines = input.split(|&byte| byte == b'\n');
    let Ok(NewRoom { lesson, school, address, .. }) = from_slice(lines.next().unwrap_or_default())
    else {
        return found(Lesson::read(input)?, Settings::default()).map(|room| look_at(&room));
    };
    let mut room = found(lesson, Settings { school, address, ..Settings::default() })?;
    // A refused message leaves the room as it was, and the next one is still heard.
    let outcomes: Vec<_> = lines.map(|line| hear(&mut room, line)).collect();
    for download in Download::ALL {
        let _ = room.export(*download);
    }
    outcomes.into_iter().collect()
}

fn found(lesson: Lesson, settings: Settings) -> Result<Room> {
    Room::create(settings, lesson, &[], 0).map(Room::from_iter)
}

/// A participant's seat is taken from the message's number.
fn hear(room: &mut Room, message: &[u8]) -> Result<()> {
    let facts = if let Ok(Numbered { command, .. }) = from_slice(message) {
        room.host(command, 1)?
    } else if let Ok(Numbered { id, command }) = from_slice(message) {
        room.seat(id, command)?
    } else {
        let Hello { code, role } = from_slice(message).map_err(Error::input)?;
        tidy_code(&code);
        let Role::Seat(token) = role else { return Ok(()) };
        room.join(token)?.into_iter().collect()
    };
    for fact in facts {
        let stored = serde_json::to_vec(&fact).unwrap();
        room.apply(from_slice(&stored).expect("a stored fact opens again"));
    }
    look_at(room);
    Ok(())
}

fn look_at(room: &Room) {
    room.host_view();
    room.seat_view(1, room.stage());
    room.checker_view();
    room.tally();
}

const LESSON: &str = r#"format = 1
title = "T"
[[step]]
minutes = 3
say = ["S"]
[[step.own]]
question = "I eat ___."
options = ["a", "b"]
answers = ["a"]
setting = "In Kent."
source = "W"
people = { weights = [1, 3], mode = 1 }
[[step]]
lettered = true
own = [{ question = "Q?", options = ["x", "y"], ordered = true }]
"#;

pub fn seeds() -> Vec<Vec<u8>> {
    let lesson = Lesson::read(LESSON.as_bytes()).unwrap();
    let manifest = Run::parse(&checked_in("www/recorded/story-large.jsonl.gz")).unwrap().manifest;
    let mut scorer = Even(Origin { model: manifest.model, device: manifest.device });
    let room = found(lesson.clone(), Settings::default()).unwrap();
    let (id, question) = room.unanswered().unwrap();
    let answer = pollster::block_on(question.ask(&mut scorer, RunSource::Server)).unwrap();
    let model = &scorer.0.model;
    let proposal = json!({"question": "We say ___.", "options": [["a", true], ["b", false]], "community": "C"});
    let scripts = [
        json!([
            "open_voting", {"vote": {"round": 1, "option": 1}}, "close_voting",
            {"count_hands": {"option": 1, "count": 5}}, {"reveal": "room"}, {"lock": true}, {"remove": 1},
            {"go_to": {"lesson": 1}}, {"export": "room-totals.csv"}, "delete",
        ]),
        json!([
            {"collect": true}, {"submit": {"nonce": 0, "proposal": proposal}}, {"approve": 0},
            {"vote_on": 0}, {"decline": 0},
        ]),
        json!([
            {"answer": [id, {"Ok": answer}]}, {"reveal": "people"},
            {"check": {
                "id": id, "shares": [0.5, 0.5],
                "source_sha256": model.source_sha256, "weights": model.weights,
            }},
            {"vary": {"variant": 0, "unnamed": true, "lettered": false, "order": 1}}, "ask_again",
        ]),
    ];
    let session = |(school, script): (bool, serde_json::Value)| {
        let request = json!({"lesson": lesson, "school": school, "address": ""});
        let hello = json!({"code": "B", "role": {"seat": "t"}});
        let commands = script.as_array().unwrap().iter();
        let commands =
            commands.map(|command| format!("\n{}", json!({"id": 1, "command": command})));
        format!("{request}\n{hello}{}", commands.collect::<String>()).into_bytes()
    };
    [false, true, false].into_iter().zip(scripts).map(session).chain([LESSON.into()]).collect()
}

/// Finds every option as likely as the next.
struct Even(Origin);

impl HasOrigin for Even {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        Ok(self.0.clone())
    }
}

impl Scorer for Even {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        let scored = |continuation: &String| Scored {
            layers: Vec::new(),
            continuation: continuation.clone(),
            tokens: vec![0],
            logprobs: vec![-1.0],
            sum: -1.0,
            prompt_tokens: 1,
            pieces: Vec::new(),
        };
        let outcome = |query: &Query| Outcome::Scored {
            prompt: String::new(),
            results: query.continuations.iter().map(scored).collect(),
        };
        let outcomes = queries.iter().map(outcome).collect();
        Ok(Batch { origin: self.0.clone(), outcomes, seconds: 1.0, cached: false })
    }
}
