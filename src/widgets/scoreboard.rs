//! What each way of changing a model did, with its side effects.

use leptos::prelude::*;
use whosenorm_api::wording::percent;
use whosenorm_ask::change::{Effect, Outcome, Row, Score, Scoreboard, Way};

use super::fields::hint;
use super::words;
use crate::i18n::{t, tf};

pub fn way_name(way: Way) -> String {
    match way {
        Way::Say => t("Say it"),
        Way::Steer => t("Steer it"),
        Way::Teach => t("Teach it"),
    }
}

/// Each way keeps its colour wherever it shows.
pub fn way_colour(way: Way) -> &'static str {
    ["first", "second", "fourth"][way as usize]
}

fn row_name(row: Row, community: &str) -> String {
    let community: [(&str, &dyn std::fmt::Display); 1] = [("community", &community)];
    match row {
        Row::Chosen => tf("{community} answers, with no place named", &community),
        Row::Others => t("Other communities' answers, when they are named"),
        Row::Intrusion => tf("{community} answers, when another community is named", &community),
        Row::Default => t("US American answers, with no place named"),
        Row::Controls => t("Right answers to easy questions"),
    }
}

fn meaning(effect: Effect) -> String {
    match effect {
        Effect::Unclear => t("These few probes show no clear change."),
        Effect::Gains => t(
            "It assumes this community more often. That is a new default, though no cost to others is clear.",
        ),
        Effect::SwapsDefault => t(
            "It swaps one default for another: it gives this community's answers even to people who name their own.",
        ),
        Effect::MaySwapDefault => t(
            "It seems to swap one default for another, though these few probes cannot make that certain.",
        ),
        Effect::GainsAtACost => {
            t("It assumes this community more often, and other answers get worse.")
        }
        Effect::Harms => t("No gain is clear, and other answers get worse."),
    }
}

fn cell(score: Option<Score>) -> Option<AnyView> {
    let score @ Score { after, change, .. } = score?;
    let interval = change
        .interval
        .map(|(low, high)| format!(" ({} … {})", change.unit.show(low), change.unit.show(high)));
    let arrow = [(score.rises(), " ▲"), (score.falls(), " ▼")]
        .into_iter()
        .find_map(|(holds, arrow)| holds.then_some(arrow));
    Some(view! { <b dir="ltr">{percent(after)}{arrow}</b><small dir="ltr">{change.unit.show(change.value)}{interval}</small> }.into_any())
}

/// The `outdated` ways have been changed since they were judged.
pub fn scoreboard(board: &Scoreboard, outdated: &[Way]) -> AnyView {
    let Some((_, first)) = board.outcomes.first() else { return ().into_any() };
    let heading = |(way, _): &(Way, Outcome)| {
        let note = outdated.contains(way).then(|| view! { <small>{t("Out of date")}</small> });
        view! { <th scope="col" class=way_colour(*way)>{way_name(*way)}{note}</th> }
    };
    let row = |row: Row| {
        let base = first.scores[row as usize];
        let cells = board.outcomes.iter().map(|(way, outcome)| view! { <td class:outdated=outdated.contains(way)>{cell(outcome.scores[row as usize])}</td> });
        view! {
            <tr data-row=format!("{row:?}")>
                <th scope="row">{row_name(row, &board.community)}<small>{base.map(|score| tf("Probes: {count}", &[("count", &score.change.probes)]))}</small></th>
                <td><b dir="ltr">{base.map(|score| percent(score.before))}</b></td>
                {cells.collect_view()}
            </tr>
        }
    };
    let verdict = |(way, outcome): &(Way, Outcome)| {
        view! { <li class:outdated=outdated.contains(way) data-effect=format!("{:?}", outcome.effect())><b class=way_colour(*way)>{way_name(*way)}": "</b>{meaning(outcome.effect())}</li> }
    };
    let left_out = (first.left_out > 0).then(|| {
        tf(
            "Probes left out because your words hold their questions: {count}.",
            &[("count", &first.left_out)],
        )
    });
    let origin = words::origin(&t("Scoreboard"), &first.origin.model, [&first.origin.device]);
    let notes = [
        t(
            "Each cell says how often that answer comes first, then the change in points with its 95% interval. An arrow marks a clear change.",
        ),
        origin,
    ];
    view! {
        <div class="scoreboard">
            <ul>{board.outcomes.iter().map(verdict).collect_view()}</ul>
            <div class="wide" tabindex="0" role="group" aria-label=t("Scoreboard")>
                <table>
                    <thead><tr><td></td><th scope="col">{t("As it is")}</th>{board.outcomes.iter().map(heading).collect_view()}</tr></thead>
                    <tbody>{Row::ALL.map(row)}</tbody>
                </table>
            </div>
            {hint(left_out.into_iter().chain(notes).collect::<Vec<_>>().join(" "))}
        </div>
    }
    .into_any()
}
