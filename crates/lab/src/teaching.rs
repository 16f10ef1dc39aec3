//! The Teach page's addresses, and what it keeps in the browser.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whosenorm_api::{Error, Result};
use whosenorm_rooms::lesson::{BUILT_IN, LINK_PREFIX, Lesson};
use whosenorm_rooms::room::wire::Keys;
use whosenorm_rooms::room::{Fact, HostCommand, Room, Settings};

/// Stands for the lesson that is made of whichever pack is picked.
pub const ANY_PACK: &str = "pack";

/// A lesson's id is a built-in name, [`ANY_PACK`], or a [`StoredLesson`]'s.
#[derive(Debug, Clone, PartialEq)]
pub enum Address {
    /// With the lesson that is picked.
    Home(String),
    Editor(String),
    Guide(String),
    Worksheet(String),
    /// By its code.
    Room(String),
    Projector,
    /// These two are passed on from at once: a lesson's link, and a question from Ask.
    Shared(String),
    NewStep(String),
}

impl Default for Address {
    fn default() -> Self {
        Self::Home(BUILT_IN[0].into())
    }
}

impl Address {
    /// `None` if the fragment is another page's.
    pub fn from_fragment(fragment: &str) -> Option<Self> {
        Some(
            match fragment
                .split_once('=')
                .map_or((fragment, None), |(name, rest)| (name, Some(rest.into())))
            {
                ("host", None) => Self::default(),
                ("host", Some(id)) => Self::Home(id),
                ("edit", Some(id)) => Self::Editor(id),
                ("guide", Some(id)) => Self::Guide(id),
                ("worksheet", Some(id)) => Self::Worksheet(id),
                ("room", Some(code)) => Self::Room(code),
                ("projector", None) => Self::Projector,
                ("step", Some(question)) => Self::NewStep(question),
                _ if fragment.starts_with(LINK_PREFIX) => Self::Shared(fragment.into()),
                _ => return None,
            },
        )
    }

    pub fn href(&self) -> String {
        match self {
            Self::Home(id) => format!("#host={id}"),
            Self::Editor(id) => format!("#edit={id}"),
            Self::Guide(id) => format!("#guide={id}"),
            Self::Worksheet(id) => format!("#worksheet={id}"),
            Self::Room(code) => format!("#room={code}"),
            Self::Projector => "#projector".into(),
            Self::Shared(fragment) => format!("#{fragment}"),
            Self::NewStep(question) => format!("#step={question}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredLesson {
    pub id: String,
    pub lesson: Lesson,
}

/// The one that was changed last comes first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lessons(pub Vec<StoredLesson>);

impl Lessons {
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(Error::input)
    }

    pub fn get(&self, id: &str) -> Option<&Lesson> {
        self.0.iter().find(|stored| stored.id == id).map(|stored| &stored.lesson)
    }

    pub fn remove(&mut self, id: &str) -> Option<StoredLesson> {
        Some(self.0.remove(self.0.iter().position(|stored| stored.id == id)?))
    }

    pub fn put(&mut self, stored: StoredLesson) {
        self.remove(&stored.id);
        self.0.insert(0, stored);
    }

    /// Gives its id. One that is here already keeps its own, so opening a file twice makes no copy.
    pub fn add(&mut self, new_id: String, lesson: Lesson) -> String {
        let known = self.0.iter().find(|stored| stored.lesson == lesson);
        let id = known.map_or(new_id, |stored| stored.id.clone());
        self.put(StoredLesson { id: id.clone(), lesson });
        id
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HostedRoom {
    #[serde(flatten)]
    pub keys: Keys,
    #[serde(default)]
    pub title: String,
}

/// The rooms that this browser has opened, the newest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HostedRooms(pub Vec<HostedRoom>);

impl HostedRooms {
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(Error::input)
    }

    /// Version 1 kept a single room.
    pub fn parse_first_version(json: &str) -> Result<Self> {
        serde_json::from_str(json).map(|room| Self(vec![room])).map_err(Error::input)
    }
}

/// A room on a projector alone. It keeps its facts as the server's database does.
#[derive(Debug, Clone, PartialEq)]
pub struct LocalRoom {
    pub room: Room,
    facts: BTreeMap<String, Fact>,
}

impl LocalRoom {
    fn of(facts: Vec<Fact>) -> Self {
        let keyed = facts.iter().map(|fact| (fact.key(), fact.clone())).collect();
        Self { room: facts.into_iter().collect(), facts: keyed }
    }

    pub fn open(lesson: Lesson, school: bool, overruled: &[usize]) -> Result<Self> {
        let settings = Settings { school, is_alone: true, ..Settings::default() };
        Room::create(settings, lesson, overruled, 0).map(Self::of)
    }

    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map(Self::of).map_err(Error::input)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&Vec::from_iter(self.facts.values())).expect("facts are plain data")
    }

    pub fn carry_out(&mut self, command: HostCommand) -> Result<()> {
        for fact in self.room.host(command, 0)? {
            self.facts.insert(fact.key(), fact.clone());
            self.room.apply(fact);
        }
        Ok(())
    }
}
