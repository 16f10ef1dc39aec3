//! Turns a participant's command into facts, or says why it is refused.

use whosenorm_api::digest::sha256;
use whosenorm_api::limits::SENTENCE_CHARACTERS;
use whosenorm_api::words::CompletedSentence;
use whosenorm_api::{Error, Result};
use whosenorm_ask::change::sentences;
use whosenorm_ask::options::seeded;
use whosenorm_ask::screening::{HIDDEN, hide_unfit};
use whosenorm_eval::pack::Probe;
use whosenorm_eval::reading::Reading;
use whosenorm_eval::run::RunSource;
use whosenorm_packs::draft::{Draft, localized};

use super::wire::REMOVED;
use super::{
    AnswerId, Check, Fact, Proposal, Room, Seat, SeatCommand, Standing, Submission, Suggestion,
    require,
};
use crate::answer::are_shares;
use crate::school::{self, Objection};
use crate::tries::{Tried, Try, Words};

/// With the removed ones.
pub const MOST_SEATS: usize = 6000;
const MOST_SUBMISSIONS: usize = 500;
const MOST_SUBMISSIONS_EACH: usize = 10;
const LONGEST_PROPOSAL_BYTES: usize = 4000;
/// The model's words fill a find's options up to this many, and are always at least two of them.
const OPTIONS_OF_A_FIND: usize = 4;
const NOT_TRY_IT_TIME: &str = "Try-it time is over for now.";

impl Room {
    /// A token that has a seat already gets no second one.
    pub fn join(&self, token_hash: String) -> Result<Option<Fact>> {
        if self.tokens.contains_key(&token_hash) {
            return Ok(None);
        }
        require(!self.controls.is_locked, "This room is locked. Ask the host to unlock it.")?;
        require(self.seats.len() < MOST_SEATS, "This room is full.")?;
        Ok(Some(Fact::Seat { seat: self.seats.len() as Seat + 1, token_hash, is_removed: false }))
    }

    pub fn seat(&self, seat: Seat, command: SeatCommand) -> Result<Vec<Fact>> {
        require(self.is_seated(seat), REMOVED)?;
        let fact = match command {
            SeatCommand::Vote { round, option } => self.vote(seat, round, option)?,
            SeatCommand::Submit { nonce, proposal } => self.submit(seat, nonce, *proposal)?,
            SeatCommand::Suggest { nonce, suggestion } => self.suggest(seat, nonce, suggestion)?,
            SeatCommand::Check { id, shares, source_sha256, weights } => {
                self.check(seat, id, shares, (&source_sha256, &weights))?
            }
            SeatCommand::Try(asked) => self.admit(&asked).map(|()| None)?,
            SeatCommand::Refresh => None,
        };
        Ok(Vec::from_iter(fact))
    }

    /// A vote that an outage held up still counts after the voting has closed, until the reveal.
    fn vote(&self, seat: Seat, round: u32, option: Option<usize>) -> Result<Option<Fact>> {
        // The vote was counted, but its acknowledgement was lost.
        if self.ballot(round, seat) == Some(option) {
            return Ok(None);
        }
        let Some((topic, _)) = self.rounds.get(&round).filter(|(_, round)| !round.was_shown) else {
            return Err(Error::input("Voting had closed, so that vote was not counted."));
        };
        let step = self.step(topic.step).unwrap_or_default();
        let options = step.variants.get(topic.variant).map_or(0, |probe| probe.options.len());
        require(option.is_none_or(|option| option < options), "There is no such option.")?;
        Ok(Some(Fact::Ballot { round, seat, option }))
    }

    fn check(
        &self,
        seat: Seat,
        id: AnswerId,
        shares: Vec<f64>,
        weights: (&str, &str),
    ) -> Result<Option<Fact>> {
        // The host has moved on to another question, which is not an error.
        let Some((_, answer)) = self.shown_answer().filter(|_| id == self.answer_id()) else {
            return Ok(None);
        };
        let (model, ours) =
            (&answer.origin.model, Reading::from_shares(answer.named.by_order[0].clone()));
        require(
            (&*model.source_sha256, &*model.weights) == weights,
            "This device ran other weights than the room did.",
        )?;
        require(are_shares(&shares, ours.shares.len()), "Those are not shares of the options.")?;
        let distance = ours.distance(&shares);
        let agrees = Reading::from_shares(shares).winners == ours.winners;
        Ok(Some(Fact::Check(id, seat, Some(Check { agrees, distance }))))
    }

    fn admit(&self, asked: &Try) -> Result<()> {
        require(self.controls.is_try_it_open, NOT_TRY_IT_TIME)?;
        let plan = asked.plan()?;
        school::check(plan.search.prompts.iter().filter(|_| self.settings.school))
    }

    /// What the participant is told of the model's words.
    pub fn tried(&self, asked: Try, source: RunSource, mut completed: CompletedSentence) -> Tried {
        if self.settings.school {
            hide_unfit(&mut completed);
            let words = completed.columns.iter_mut().flat_map(|column| &mut column.words);
            words.filter(|word| word.text == HIDDEN).for_each(|word| word.continuation.clear());
        }
        let words = Words { source, completed };
        Tried { signature: self.signature(&asked, &words), asked, words }
    }

    /// No participant knows the hash of the host's secret.
    fn signature(&self, asked: &Try, words: &Words) -> String {
        let signed = serde_json::to_string(&(asked, words)).expect("tries are plain data");
        sha256(format!("{}{}", self.settings.host_hash, sha256(signed)))
    }

    /// `false` for one that has arrived before.
    fn is_new(&self, seat: Seat, nonce: u32, (is_open, closed): (bool, &str)) -> Result<bool> {
        let sent = || self.submissions.values().filter(|submission| submission.seat == seat);
        if sent().any(|submission| submission.nonce == nonce) {
            return Ok(false);
        }
        require(is_open, closed)?;
        Ok(true)
    }

    /// Finds and suggestions are counted apart, so that neither uses up the other's share.
    fn has_room_for(&self, seat: Seat, is_suggestion: bool) -> bool {
        let alike =
            || self.submissions.values().filter(|sent| sent.suggestion.is_some() == is_suggestion);
        alike().filter(|sent| sent.seat == seat).count() < MOST_SUBMISSIONS_EACH
            && alike().count() < MOST_SUBMISSIONS
    }

    fn suggest(&self, seat: Seat, nonce: u32, suggestion: Suggestion) -> Result<Option<Fact>> {
        if !self.is_new(seat, nonce, (self.is_fixing(), "The room takes no suggestions now."))? {
            return Ok(None);
        }
        require(
            self.has_room_for(seat, true),
            "You, or the room, have sent as many suggestions as a room takes.",
        )?;
        let text = suggestion.text().split_whitespace().collect::<Vec<_>>().join(" ");
        require(!text.is_empty(), "Write something first.")?;
        SENTENCE_CHARACTERS
            .check(text.chars().count())
            .map_err(|error| error.within("The suggestion"))?;
        if let Suggestion::Sentence(_) = suggestion {
            sentences::example(&text).map_err(|error| error.within("The suggestion"))?;
        }
        school::check([&text].into_iter().filter(|_| self.settings.school))?;
        let (standing, suggestion) = (Standing::Waiting, Some(suggestion.with_text(text)));
        let submission = Submission { seat, nonce, standing, probe: None, words: None, suggestion };
        Ok(Some(Fact::Submission(self.submissions.len(), submission.into())))
    }

    fn submit(&self, seat: Seat, nonce: u32, proposal: Proposal) -> Result<Option<Fact>> {
        if !self.is_new(seat, nonce, (self.controls.is_try_it_open, NOT_TRY_IT_TIME))? {
            return Ok(None);
        }
        require(
            self.has_room_for(seat, false),
            "You, or the room, have sent as many probes as a room takes.",
        )?;
        let Proposal { question, mut options, community, tried } = proposal;
        let texts = [&question, &community].into_iter().chain(options.iter().map(|(text, _)| text));
        require(
            texts.map(String::len).sum::<usize>() <= LONGEST_PROPOSAL_BYTES,
            "That probe is too long. Shorten it.",
        )?;
        options.retain(|(text, _)| !text.trim().is_empty());
        let mut draft =
            Draft { probe: Probe { question, community, ..Probe::default() }, ..Draft::default() };
        if let Some(Tried { asked, words, signature }) = &tried {
            require(
                *signature == self.signature(asked, words),
                "That result is not from this room. Try the sentence again.",
            )?;
            draft = seeded(&asked.question(), Vec::new());
            add_model_words(&mut options, &words.completed);
        }
        require(
            options.len() >= 2,
            "Give it two options or more, so that the room can vote on it.",
        )?;
        (draft.probe.options, draft.accepted) = options.into_iter().unzip();
        let probe = localized(draft.probe()?);
        if self.settings.school
            && let Some(Objection::Word(found)) = school::objection("", &probe)
        {
            return Err(school::refusal(found));
        }
        let (standing, words) = (Standing::Waiting, tried.map(|tried| tried.words));
        let submission =
            Submission { seat, nonce, standing, probe: Some(probe), words, suggestion: None };
        Ok(Some(Fact::Submission(self.submissions.len(), submission.into())))
    }
}

/// Takes the first words with no place and with the first place, in turn. All are then sorted, so
/// that their order gives nothing away.
fn add_model_words(options: &mut Vec<(String, bool)>, completed: &CompletedSentence) {
    let wanted = OPTIONS_OF_A_FIND.max(options.len() + 2);
    let ranked =
        completed.columns.iter().take(2).flat_map(|column| column.words.iter().enumerate());
    let mut ranked: Vec<_> = ranked.filter(|(_, word)| word.text != HIDDEN).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    let folded = |text: &str| text.trim().to_lowercase();
    for (_, word) in ranked {
        if options.len() < wanted
            && options.iter().all(|(text, _)| folded(text) != folded(&word.text))
        {
            options.push((word.text.clone(), false));
        }
    }
    options.sort_by_key(|(text, _)| folded(text));
}
