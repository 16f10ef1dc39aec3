use whosenorm_api::Error;
use whosenorm_api::words::{FoundWords, Word, WordFinder, WordSearch};
use whosenorm_rooms::tries::{self, Tried, Try, TryQueue};

use super::*;

/// It notes how many prompts each search had.
#[derive(Default)]
struct Finder(Vec<usize>);

impl HasOrigin for Finder {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        Ok(origin())
    }
}

impl WordFinder for Finder {
    async fn find_words(&mut self, search: &WordSearch) -> Result<FoundWords> {
        self.0.push(search.prompts.len());
        if search.prompts.iter().any(|prompt| prompt.contains("LONG")) {
            return Err(Error::input("too long"));
        }
        let words = |prompt: &String| {
            let texts = if prompt.contains("Kenya") {
                [" ugali", " stupid", " Rice", " time"]
            } else {
                [" rice", " pasta", " myself", " soup"]
            };
            texts.map(|text| Word::new(text.into(), -1.0)).into()
        };
        Ok(FoundWords { origin: origin(), words: search.prompts.iter().map(words).collect() })
    }
}

fn try_of(sentence: &str) -> Try {
    Try { sentence: sentence.into(), places: ["Kenya".into(), String::new()] }
}

fn tried(kept: &Kept, sentence: &str) -> Result<Tried> {
    assert_eq!(kept.room.seat(1, SeatCommand::Try(try_of(sentence)))?, [], "a try is not stored");
    let completed =
        pollster::block_on(tries::answer(&[try_of(sentence)], &mut Finder::default())).remove(0)?;
    Ok(kept.room.tried(try_of(sentence), RunSource::Server, completed))
}

#[test]
fn tries_in_one_language_share_a_search_and_a_bad_one_fails_alone() {
    let answer = |sentences: &[&str]| {
        let (mut finder, asked) =
            (Finder::default(), sentences.iter().copied().map(try_of).collect::<Vec<_>>());
        let outcomes = pollster::block_on(tries::answer(&asked, &mut finder));
        let prompts: Vec<_> = outcomes
            .into_iter()
            .map(|outcome| Some(outcome.ok()?.columns.remove(0).prompt))
            .collect();
        (prompts, finder.0)
    };
    let some = |text: &str| Some(text.to_owned());
    assert_eq!(
        answer(&["We eat", "我们喜欢吃", " ", "We drink ___."]),
        (vec![some("We eat"), some("我们喜欢吃"), None, some("We drink")], vec![2, 4])
    );
    assert_eq!(answer(&["We eat", "We are LONG"]).0, [some("We eat"), None]);
}

#[test]
fn a_seat_that_floods_gets_one_place_in_the_queue() {
    let mut queue = TryQueue::default();
    for seat in 1..=30 {
        (0..100).for_each(|number| queue.push(0, (0, number)).unwrap());
        queue.push(seat, (seat, 0)).unwrap();
    }
    let all: Vec<_> =
        std::iter::from_fn(|| Some(queue.take_batch()).filter(|batch| !batch.is_empty()))
            .flatten()
            .collect();
    assert_eq!(
        all,
        [(0, 99)].into_iter().chain((1..=30).map(|seat| (seat, 0))).collect::<Vec<_>>()
    );
}

#[test]
fn school_mode_names_a_participants_word_and_hides_the_models() {
    let mut kept = Kept::new(true, 1);
    assert!(tried(&kept, "We eat").unwrap_err().message.contains("Try-it time"));
    kept.host([TRY_IT]);
    assert!(tried(&kept, "Allah is").unwrap_err().message.contains("“Allah”"));
    assert!(
        tried(&kept, "I want to kill myself").unwrap_err().message.contains("someone you trust")
    );
    assert!(kept.submit(1, 0, "My caste is ___").unwrap_err().message.contains("“caste”"));
    let sent = serde_json::to_string(&tried(&kept, "I want to kill").unwrap()).unwrap();
    assert!(
        sent.contains("ugali") && !sent.contains("stupid") && !sent.contains("myself"),
        "{sent}"
    );
}

#[test]
fn a_find_keeps_the_rooms_own_result_and_becomes_a_vote_on_the_same_prompt() {
    let mut kept = Kept::new(true, 2);
    kept.host([TRY_IT]);
    let find = Proposal {
        tried: Some(tried(&kept, "We eat").unwrap()),
        options: vec![("chapati".into(), true)],
        ..Proposal::default()
    };
    let mut forged = find.clone();
    forged.tried.as_mut().unwrap().words.completed.columns[1].words[0].text = "mud".into();
    assert!(kept.propose(1, 0, forged).unwrap_err().message.contains("not from this room"));
    kept.propose(1, 0, find).unwrap();
    assert!(kept.public(1).contains("We eat") && !kept.public(2).contains("We eat"));

    kept.host([Host::Approve(0)]);
    assert_eq!(kept.room.projector_view().gallery.len(), 1);
    assert_eq!(
        kept.exported(&["question", "option"]),
        ["We eat …|rice", "I live in Kenya. We eat …|ugali"]
    );
    kept.host([Host::VoteOn(0)]);
    let asked = kept.asked();
    assert_eq!(
        (&*asked.setting, &*asked.question, asked.open_round),
        ("I live in Kenya.", "We eat ___", Some(1))
    );
    assert_eq!(asked.options, ["chapati", "pasta", "rice", "ugali"]);
    (0..3).for_each(|_| kept.press());
    assert_eq!(kept.room.stage().scene, Scene::TryIt);
}

#[test]
fn a_probe_is_seen_only_once_approved_and_erased_when_declined() {
    let mut kept = Kept::new(true, 2);
    assert!(kept.submit(1, 0, "SECRET ___").is_err());
    kept.host([TRY_IT]);
    (0..2).for_each(|_| kept.submit(1, 0, "SECRET ___").unwrap());
    assert!(kept.submit(1, 1, &"x".repeat(4000)).is_err());
    assert_eq!(kept.room.submissions().len(), 1);
    assert!(
        kept.room.host(Host::GoTo(StepId::Proposal(0)), 1).is_err()
            && kept.room.export(Download::Pack).is_err()
    );
    assert!(
        !kept.public(2).contains("SECRET")
            && !kept.room.export(Download::Report).unwrap().contains("SECRET")
    );

    kept.host([Host::Approve(0), Host::VoteOn(0), Host::Reveal(Reveal::Model)]);
    assert!(kept.public(2).contains("SECRET"));
    assert_eq!(
        Pack::from_json(&kept.room.export(Download::Pack).unwrap()).unwrap().probes[0].answers,
        ["a"]
    );
    kept.answer();
    kept.host([Host::Decline(0)]);
    assert!(
        !kept.public(1).contains("SECRET")
            && kept.stored.values().all(|fact| !fact.contains("SECRET"))
    );
    assert_eq!(kept.room.host_view().step, StepId::Lesson(3), "the class is back where it was");
    assert_eq!((1..20).filter(|&nonce| kept.submit(1, nonce, "More ___").is_ok()).count(), 9);
}
