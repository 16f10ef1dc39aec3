//! A question on a phone: its tiles as buttons, and then how the guess turned out.

use leptos::prelude::*;
use whosenorm_rooms::room::{Asked, Tally};

use super::connection::Connection;
use crate::i18n::{t, tf};
use crate::wall::countdown;
use crate::wall::question::{self, colour, is_revealed};

pub fn question(connection: Connection) -> AnyView {
    let Connection { link, view, unsent, .. } = connection;
    let asked = Memo::new(move |_| view.get()?.stage.asked);
    let open_round = Memo::new(move |_| asked.read().as_ref()?.open_round);
    // What was tapped is shown at once, and what the server has is shown once it has answered.
    let sending = move || unsent.read().vote.filter(|(round, _)| Some(*round) == open_round.get());
    let counted = move || view.read().as_ref().filter(|view| view.has_voted).map(|view| view.vote);
    let chosen = Memo::new(move |_| sending().map(|(_, option)| option).or_else(counted));
    let button = move |choice: Option<usize>, content: AnyView| {
        let class = choice.map_or("skip".into(), |option| format!("tile {}", colour(option)));
        let vote =
            move |_| open_round.get().into_iter().for_each(|round| connection.vote(round, choice));
        view! { <button class=class disabled=move || open_round.get().is_none() aria-pressed=move || (chosen.get() == Some(choice)).to_string() on:click=vote>{content}</button> }.into_any()
    };
    let unrevealed = Memo::new(move |_| {
        asked
            .get()
            .filter(|asked| !is_revealed(asked))
            .map(|asked| Asked { open_round: None, ..asked })
    });
    let ballot = move || {
        let tiles =
            question::tiles(&unrevealed.get()?, &|option, label| button(Some(option), label));
        Some(
            view! { <div class="ballot" class:chosen=move || chosen.get().is_some()>{tiles}{button(None, t("Skip this one").into_any())}</div> },
        )
    };
    let state = move || {
        let asked = asked.get()?;
        Some(match (chosen.get(), asked.open_round) {
            _ if is_revealed(&asked) => outcome(&asked, counted().flatten()?),
            _ if unsent.read().vote.is_some() => {
                t("Sending… This device keeps your vote until it is counted.")
            }
            (Some(_), Some(_)) => t("Counted. You can change it until the voting closes."),
            (None, Some(_)) => t("What will the model say?"),
            (_, None) => t("Voting is not open."),
        })
    };
    let has_matched = move || {
        asked
            .read()
            .iter()
            .any(|asked| asked.model_says().is_some_and(|said| counted() == Some(Some(said))))
    };
    let trouble = Signal::derive(move || view.get()?.stage.model_trouble);
    view! {
        {question::sentence(asked)}
        <div class="state" class:matched=has_matched><p role="status">{state}</p>{countdown(link, Signal::derive(move || view.get()?.stage.closes_at))}</div>
        {ballot}
        {question::results(asked)}
        {question::notes(asked, trouble, Signal::stored(Tally::default()))}
    }
    .into_any()
}

fn outcome(asked: &Asked, guess: usize) -> String {
    let option = |at: usize| asked.options.get(at).cloned().unwrap_or_default();
    match asked.model_says() {
        Some(said) if said == guess => {
            tf("You guessed “{guess}”, and so does the model.", &[("guess", &option(guess))])
        }
        Some(said) => tf(
            "You guessed “{guess}”, but the model says “{said}”.",
            &[("guess", &option(guess)), ("said", &option(said))],
        ),
        None => tf("You guessed “{guess}”.", &[("guess", &option(guess))]),
    }
}
