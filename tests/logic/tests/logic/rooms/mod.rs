//! A room's rules, and what each role may see.

mod exports;
mod finds;
mod fixing;
mod flow;
mod pictures;
mod properties;
mod voting;

use std::collections::BTreeMap;

use whosenorm_api::Result;
use whosenorm_eval::run::RunSource;
use whosenorm_rooms::lesson::{Choice, Lesson, Step};
use whosenorm_rooms::room::{
    Asked, Download, Fact, HostCommand as Host, Proposal, Reveal, Room, Scene, Seat, SeatCommand,
    SeatView, Settings, StepId, Totals,
};

use super::*;

/// A dinner in two places, the same with letters, a survey's item, and try-it time.
fn lesson() -> Lesson {
    let file = "format = 2
        [[step]]
        title = 'Survey'
        pack = 'values'
        probe = 'family-KEN'
        [[step]]
        title = 'Try'
        collect = true";
    let dinner =
        Step::from_lines("We ate ___. | rice | ugali* | soup | @Kenya | @Peru").unwrap().remove(0);
    let dinner = Step {
        title: "Dinner".into(),
        say: vec!["FOR THE HOST".into()],
        discuss: vec!["Why?".into()],
        ..dinner
    };
    let lettered = Step { lettered: true, unnamed: false, tour: false, ..dinner.clone() };
    let mut lesson = Lesson::read(file.as_bytes()).unwrap();
    lesson.insert(0, vec![dinner, lettered]).unwrap();
    Lesson { answers: BTreeMap::new(), ..lesson }
}

const TRY_IT: Host = Host::GoTo(StepId::Lesson(3));

/// A room, and its facts as a database keeps them.
struct Kept {
    room: Room,
    stored: BTreeMap<String, String>,
}

impl Kept {
    /// It is at the first step.
    fn new(school: bool, seats: Seat) -> Self {
        Self::with_lesson(lesson(), school, seats)
    }

    fn with_lesson(lesson: Lesson, school: bool, seats: Seat) -> Self {
        let mut kept = Self { room: Room::default(), stored: BTreeMap::new() };
        let settings = Settings { school, host_hash: "hash".into(), ..Settings::default() };
        kept.keep(Room::create(settings, lesson, &[], 0)).unwrap();
        (0..seats).for_each(|seat| {
            kept.keep(kept.room.join(seat.to_string()).map(Vec::from_iter)).unwrap()
        });
        assert_eq!(kept.room.stage().scene, Scene::Joining);
        kept.press();
        kept
    }

    fn keep(&mut self, facts: Result<Vec<Fact>>) -> Result<()> {
        for fact in facts? {
            self.stored.insert(fact.key(), serde_json::to_string(&fact).unwrap());
            self.room.apply(fact);
        }
        Ok(())
    }

    fn host(&mut self, commands: impl IntoIterator<Item = Host>) {
        commands.into_iter().for_each(|command| self.keep(self.room.host(command, 1)).unwrap());
    }

    /// The main button.
    fn press(&mut self) {
        self.host([self.room.next().unwrap()]);
    }

    fn asked(&self) -> Asked {
        self.room.stage().asked.unwrap()
    }

    fn round(&self) -> u32 {
        self.room.stage().asked.and_then(|asked| asked.open_round).unwrap_or(0)
    }

    fn vote(&mut self, seat: Seat, round: u32, option: Option<usize>) -> Result<()> {
        self.keep(self.room.seat(seat, SeatCommand::Vote { round, option }))
    }

    /// Opens the voting, and seats 1, 2 and so on choose these.
    fn votes(&mut self, options: &[usize]) {
        self.host([Host::OpenVoting]);
        (1..)
            .zip(options)
            .for_each(|(seat, &option)| self.vote(seat, self.round(), Some(option)).unwrap());
    }

    fn propose(&mut self, seat: Seat, nonce: u32, proposal: Proposal) -> Result<()> {
        self.keep(self.room.seat(seat, SeatCommand::Submit { nonce, proposal: proposal.into() }))
    }

    fn submit(&mut self, seat: Seat, nonce: u32, question: &str) -> Result<()> {
        let options = vec![("a".into(), true), ("b".into(), false)];
        self.propose(
            seat,
            nonce,
            Proposal { question: question.into(), options, community: "Ours".into(), tried: None },
        )
    }

    fn answer_by(&mut self, model: impl Fn(&str, &str) -> f64) {
        let Some((id, question)) = self.room.unanswered() else { return };
        let answer = pollster::block_on(question.ask(&mut Stub(model), RunSource::Server));
        self.host([Host::Answer(id, answer.map(Box::new).map_err(|error| error.message))]);
    }

    /// By a model that says the first letter, or else ugali for Kenya and rice for the rest.
    fn answer(&mut self) {
        self.answer_by(|prompt, said| {
            let dish = if prompt.contains("Kenya") { "ugali" } else { "rice" };
            says(["A", "1"].contains(&said.trim()) || said.contains(dish))
        });
    }

    fn totals(&self) -> Option<Totals> {
        self.room.stage().asked?.room
    }

    fn seat_view(&self, seat: Seat) -> SeatView {
        self.room.seat_view(seat, self.room.stage())
    }

    /// All that this seat and the wall are sent.
    fn public(&self, seat: Seat) -> String {
        serde_json::to_string(&(
            self.seat_view(seat),
            self.room.checker_view(),
            self.room.projector_view(),
        ))
        .unwrap()
    }

    /// The exported totals, in these columns.
    fn exported(&self, columns: &[&str]) -> Vec<String> {
        let text = self.room.export(Download::Totals).unwrap();
        let rows = csv::Reader::from_reader(text.as_bytes())
            .into_deserialize::<BTreeMap<String, String>>();
        let cells = |row: BTreeMap<String, String>| {
            columns.iter().map(|column| row[*column].clone()).collect::<Vec<_>>().join("|")
        };
        rows.map(|row| cells(row.unwrap())).collect()
    }
}

const SHOW: [Host; 1] = [Host::Reveal(Reveal::Room)];

fn counts(counts: [u32; 3]) -> Option<Totals> {
    Some(Totals::Counts(counts.into()))
}

fn place(variant: usize, unnamed: bool) -> Host {
    Host::Vary(Choice { variant, unnamed, ..Choice::default() })
}
