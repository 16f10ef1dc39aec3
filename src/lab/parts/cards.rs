//! Probes as cards, with each run's bars side by side.

use leptos::prelude::*;
use whosenorm_api::Choice as _;
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::reading::Reading;
use whosenorm_eval::trial::Condition;
use whosenorm_lab::findings::{Card, Cards, Summary};
use whosenorm_lab::job::RunId;
use whosenorm_lab::tasks::ListCards;
use whosenorm_report::filter::Filter;

use super::freely::freely;
use super::inside::look_inside;
use super::picture::ProbePicture;
use super::runs::{condition_name, run_names};
use super::trials::trials;
use crate::i18n::{t, tf};
use crate::lab::state::State;
use crate::lab::state::viewing::parse_flags;
use crate::storage;
use crate::widgets::dots::SERIES;
use crate::widgets::fields::{checkbox, hint, select};
use crate::widgets::shares::{Series, Shares, accepted_mark, shares_table, wording};
use crate::widgets::words;

const CARDS_PER_PAGE: usize = 12;

/// `summary` is the first run's.
pub fn card_list(
    runs: Signal<Vec<RunId>>,
    summary: Memo<Option<Summary>>,
    filter: Signal<Filter>,
    condition: RwSignal<Condition>,
) -> AnyView {
    let (state, count) = (State::get(), RwSignal::new(CARDS_PER_PAGE));
    let found: Memo<Option<Cards>> = state.lab.watch(move || {
        Some(ListCards {
            runs: runs.get(),
            scoring: state.viewing.scoring(),
            filter: filter.get(),
            condition: condition.get(),
            count: count.get(),
        })
    });
    let total = move || found.read().as_ref().map_or(0, |found| found.total);
    let conditions = move || {
        found
            .read()
            .iter()
            .flat_map(|found| &found.conditions)
            .map(|&known| (known, condition_name(known)))
            .collect()
    };
    let keys = move || {
        found
            .read()
            .iter()
            .flat_map(|found| &found.cards)
            .map(|card| {
                (runs.get(), card.probe.id.clone(), serde_json::to_string(&card.probe).ok())
            })
            .collect::<Vec<_>>()
    };
    let differences = Signal::derive(move || {
        found.read().as_ref().map(|found| found.names.clone()).unwrap_or_default()
    });
    let scoring = Signal::derive(move || {
        let method = summary.read().as_ref()?.manifest.asking.method;
        Some((method, state.viewing.scoring().rule.unwrap_or(method.usual_rule())))
    });
    let one = move |(runs, id, _): (Vec<RunId>, String, Option<String>)| {
        let wanted = id.clone();
        let current = Memo::new(move |_| {
            found.read().as_ref()?.cards.iter().find(|card| card.probe.id == wanted).cloned()
        });
        card(runs, differences, current, scoring, flag(id, summary))
    };
    view! {
        <div class="row">{select("condition", t("Show"), conditions, move || condition.get(), move |new| condition.set(new))}</div>
        {hint(t("Each bar is an option's share among the options. Longer words score lower when summed, so try another rule too. ✓ marks an accepted answer."))}
        <div class="cards"><For each=keys key=Clone::clone children=one /></div>
        <div class="buttons">
            <Show when=move || { count.get() < total() }>
                <button on:click=move |_| *count.write() += 2 * CARDS_PER_PAGE>{t("Show more")}</button>
            </Show>
            <span class="hint" id="card-count">{move || tf("{done} of {total}", &[("done", &count.get().min(total())), ("total", &total())])}</span>
        </div>
    }
    .into_any()
}

/// A flag holds for every run of the pack.
fn flag(id: String, summary: Memo<Option<Summary>>) -> AnyView {
    let (state, id) = (State::get(), StoredValue::new(id));
    let pack = move || {
        summary
            .read()
            .as_ref()
            .map(|summary| summary.manifest.pack_sha256.clone())
            .unwrap_or_default()
    };
    let is_flagged = Signal::derive(move || {
        state.viewing.flags.read().get(&pack()).is_some_and(|ids| ids.contains(&*id.read_value()))
    });
    checkbox(t("Flag it, and leave it out"), is_flagged, move |is_set| {
        state.viewing.flags.update(|flags| {
            let ids = flags.entry(untrack(pack)).or_default();
            if is_set {
                ids.insert(id.get_value())
            } else {
                ids.remove(&id.get_value())
            };
        });
        let json =
            serde_json::to_string(&*state.viewing.flags.read_untracked()).unwrap_or_default();
        state.lab.note_saving(storage::FLAGS.save(&json, parse_flags));
    })
}

/// The probe must stay the same while it is shown.
fn card(
    runs: Vec<RunId>,
    differences: Signal<Vec<String>>,
    card: Memo<Option<Card>>,
    scoring: Signal<Option<(Method, Rule)>>,
    footer: AnyView,
) -> AnyView {
    let Some(probe) = card.get_untracked().map(|card| card.probe) else { return ().into_any() };
    let condition = move || card.read().as_ref().map_or(Condition::Named, |card| card.condition);
    let reading = move |at: usize| card.read().as_ref()?.readings.get(at)?.clone();

    let ids = runs.clone();
    let names = Memo::new(move |_| run_names(&ids, &differences.read()));
    let of_run = |at: usize| Series {
        name: Signal::derive(move || names.read().get(at).cloned().unwrap_or_default()),
        class: SERIES[at],
        shares: Memo::new(move |_| reading(at)?.ok().map(Shares::from)).into(),
    };
    let people = probe.people.as_ref().map(|people| Series {
        name: t("People").into(),
        class: "people",
        shares: Signal::stored(Some(Shares {
            values: people.shares(),
            winners: vec![people.mode],
        })),
    });
    let series: Vec<Series> = (0..runs.len()).map(of_run).chain(people).collect();
    let heading = |option: usize| {
        let is_accepted = probe.accepts(option);
        let mark = move || (is_accepted && condition() != Condition::Swapped).then(accepted_mark);
        view! { <bdi>{probe.options[option].clone()}</bdi>{mark} }.into_any()
    };
    let remarks = (0..runs.len()).map(|at| {
        move || reading(at).map(|read| hint(format!("{}: {}", names.read()[at], remark(read))))
    });
    let community = move || {
        let card = card.get()?;
        match (card.condition, card.probe.swap) {
            (placeless @ (Condition::Unnamed | Condition::Grey), _) => {
                Some(condition_name(placeless))
            }
            (Condition::Swapped, Some(swap)) => Some(swap.community),
            _ => Some(card.probe.community),
        }
    };
    let verdict = move || {
        let verdict = card.read().as_ref()?.verdict.filter(|_| condition() == Condition::Named)?;
        Some(view! { <span class="verdict">{t(verdict.name())}</span> })
    };
    let source = (!probe.source.is_empty())
        .then(|| hint(tf("Source: {source}", &[("source", &probe.source)])));
    let (in_the_open, in_the_details) =
        if people.is_some() || probe.has_picture() { (source, None) } else { (None, source) };
    let picture = ProbePicture::of(&probe, Signal::derive(condition));
    view! {
        <article class="panel card">
            <p class="tags">
                <bdi>{community}</bdi>
                {verdict}
                {move || card.read().as_ref().is_some_and(Card::is_flipped).then(|| view! { <span class="flag">{t("flipped")}</span> })}
            </p>
            {picture.view()}
            <h3>{move || card.read().as_ref().map(|card| wording(card.condition.parts(&card.probe)))}</h3>
            {shares_table(probe.options.len(), &heading, &series)}
            <div>{remarks.collect_view()}{in_the_open}</div>
            {trials(runs.clone(), probe.id.clone(), Signal::derive(condition), in_the_details)}
            {freely(probe.clone(), Signal::derive(condition), picture)}
            {look_inside(probe.clone(), scoring, picture)}
            {footer}
        </article>
    }
    .into_any()
}

fn remark(reading: Result<Reading, String>) -> String {
    match reading {
        Err(reason) => tf("Skipped. {reason}", &[("reason", &reason)]),
        Ok(Reading { mass, doubt, .. }) => {
            let doubt = doubt.map(|doubt| format!(" ({})", t(doubt.label()))).unwrap_or_default();
            words::mass(mass) + &doubt
        }
    }
}
