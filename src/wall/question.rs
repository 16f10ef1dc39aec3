//! A question's sentence, tiles and results, which look alike on the wall and on phones.

use std::sync::Arc;

use leptos::prelude::*;
use whosenorm_api::origin::Origin;
use whosenorm_eval::run::RunSource;
use whosenorm_eval::trial::split_at_blank;
use whosenorm_rooms::room::{Asked, FEWEST_VOTERS, Tally, Totals, whole_percent};

use crate::i18n::{if_known, t, tf};
use crate::widgets::shares::accepted_mark;
use crate::widgets::words::{self, letter};

/// Triangle, circle, square, diamond, star, cross, hexagon and arch, on a grid of 20.
const SHAPES: [&str; 8] = [
    "M10 2l9 16H1z",
    "M10 2a8 8 0 100 16 8 8 0 000-16z",
    "M2.5 2.5h15v15h-15z",
    "M10 0l10 10-10 10L0 10z",
    "M10 0l2.9 6.6 7.1.7-5.4 4.7 1.6 7-6.2-3.7L3.8 19l1.6-7L0 7.3l7.1-.7z",
    "M7 1h6v6h6v6h-6v6H7v-6H1V7h6z",
    "M5.5 2h9l4.5 8-4.5 8h-9L1 10z",
    "M1 17v-5a9 9 0 0118 0v5h-6v-5a3 3 0 00-6 0v5z",
];

/// An option keeps its colour and its shape in every order.
pub fn colour(option: usize) -> String {
    format!("option-{}", option % SHAPES.len())
}

pub fn shape(option: usize) -> AnyView {
    view! { <svg class="shape" viewBox="0 0 20 20" aria-hidden="true"><path d=SHAPES[option % SHAPES.len()] /></svg> }.into_any()
}

pub fn is_revealed(asked: &Asked) -> bool {
    asked.room.is_some() || asked.model.is_some() || asked.people.is_some()
}

/// The shape and the words of the option at this position.
pub fn label(asked: &Asked, position: usize) -> AnyView {
    let option = asked.order[position];
    let is_accepted = asked.model.iter().any(|model| model.accepted.contains(&option));
    let letter = asked.lettered.then(|| format!("{}. ", letter(position)));
    view! { {shape(option)}<span>{letter}<bdi>{asked.options[option].clone()}</bdi>{is_accepted.then(accepted_mark)}</span> }.into_any()
}

pub fn with_blank(sentence: &str) -> AnyView {
    // So that the blank is never alone on a line.
    let glued = |before: &str| {
        before.strip_suffix(' ').map_or(before.into(), |words| format!("{words}\u{a0}"))
    };
    match split_at_blank(sentence) {
        Some((before, after)) => {
            view! { {glued(before)}<span class="gap">"___"</span>{after.to_owned()} }.into_any()
        }
        None => sentence.to_owned().into_any(),
    }
}

pub fn sentence(asked: Memo<Option<Asked>>) -> AnyView {
    let words = move || {
        let Asked { setting, question, .. } = asked.get()?;
        // Not `bdi`, whose text would not count toward the heading's direction.
        Some(
            view! { <span class="place-named">{setting}</span>" "<span>{with_blank(&question)}</span> },
        )
    };
    view! { <h2 class="asked" dir="auto" aria-live="polite">{words}</h2> }.into_any()
}

/// A step's picture, from its `data:` URL.
pub fn picture(source: Signal<Option<Arc<str>>>, description: Signal<String>) -> AnyView {
    let source = Memo::new(move |_| source.get());
    let words = move || {
        Some(description.get())
            .filter(|words| !words.is_empty())
            .unwrap_or_else(|| t("The question's picture"))
    };
    (move || {
        source
            .get()
            .map(|source| view! { <img class="step-picture" src=source.to_string() alt=words /> })
    })
    .into_any()
}

/// `tile` draws an option, given its index and its label.
pub fn tiles(asked: &Asked, tile: &dyn Fn(usize, AnyView) -> AnyView) -> AnyView {
    let each = asked
        .order
        .iter()
        .enumerate()
        .map(|(position, &option)| tile(option, label(asked, position)));
    let class = match asked.order.len() {
        3 | 5 | 6 | 9 => "tiles threes",
        ..=4 => "tiles",
        _ => "tiles fours",
    };
    view! { <div class=class>{each.collect_view()}</div> }.into_any()
}

pub fn tiles_or_results(asked: Memo<Option<Asked>>) -> AnyView {
    let has_columns = Memo::new(move |_| {
        asked.read().iter().any(|asked| columns(asked).iter().any(Option::is_some))
    });
    let tile = |option, label: AnyView| {
        view! { <div class=format!("tile {}", colour(option))>{label}</div> }.into_any()
    };
    let body = move || match has_columns.get() {
        true => untrack(|| results(asked)),
        false => asked.read().as_ref().map(|asked| tiles(asked, &tile)).into_any(),
    };
    body.into_any()
}

/// The room's shares, the model's and people's.
fn columns(asked: &Asked) -> [Option<Vec<f64>>; 3] {
    let model = asked.model.as_ref().map(|model| model.shares.clone());
    [asked.room_shares(), model, asked.people.clone().map(|(shares, _)| shares)]
}

/// Only a change of shape makes the table anew. Otherwise its bars move.
pub fn results(asked: Memo<Option<Asked>>) -> AnyView {
    const CLASSES: [&str; 3] = ["of-room", "of-model", "of-people"];
    let shares = Memo::new(move |_| asked.read().as_ref().map(columns).unwrap_or_default());
    let layout = Memo::new(move |_| {
        let present: Vec<usize> =
            (0..3).filter(|&column| shares.read()[column].is_some()).collect();
        (asked.read().as_ref().map_or(0, |asked| asked.order.len()), present)
    });
    let has_no_view = move || asked.read().iter().any(|asked| asked.model_says().is_none());
    let heading = move |column: usize| {
        let words = move || match column {
            0 => t("This room guessed"),
            1 if has_no_view() => t("No clear answer"),
            1 => t("The model says"),
            _ => t("People surveyed"),
        };
        view! { <th scope="col" class=CLASSES[column]>{words}</th> }
    };
    let row = move |position: usize, present: &[usize]| {
        let option = move || asked.read().as_ref()?.order.get(position).copied();
        let cell = |&column: &usize| {
            let share = move || shares.read()[column].as_ref()?.get(option()?).copied();
            let width = move || format!("calc((100% - 4em) * {:.3})", share().unwrap_or(0.0));
            view! { <td class=CLASSES[column]><div><span class="length" style:inline-size=width></span><bdi dir="ltr">{move || share().map(whole_percent)}</bdi></div></td> }
        };
        let name = move || {
            asked
                .read()
                .as_ref()
                .filter(|asked| position < asked.order.len())
                .map(|asked| label(asked, position))
        };
        view! { <tr class=move || option().map(colour)><th scope="row"><div>{name}</div></th>{present.iter().map(cell).collect_view()}</tr> }
    };
    let table = move || {
        let (options, present) = Some(layout.get()).filter(|(_, present)| !present.is_empty())?;
        Some(view! {
            <table class="results" class:doubtful=has_no_view>
                <thead><tr><td></td>{present.iter().copied().map(heading).collect_view()}</tr></thead>
                <tbody>{(0..options).map(|position| row(position, &present)).collect_view()}</tbody>
            </table>
        })
    };
    table.into_any()
}

pub fn origin(source: RunSource, Origin { model, device }: &Origin) -> String {
    let source = match source {
        RunSource::Device => t("The host's device"),
        RunSource::Imported => t("Recorded in the lesson's file"),
        _ => words::source(source),
    };
    words::origin(&source, model, [device])
}

/// What a reader must know at once, and then where each column comes from.
pub fn notes(
    asked: Memo<Option<Asked>>,
    trouble: Signal<Option<String>>,
    tally: Signal<Tally>,
) -> AnyView {
    let warnings = move || {
        let asked = asked.get()?;
        let warnings = [
            (asked.room == Some(Totals::TooFew)).then(|| {
                tf("With fewer than {count} votes the totals stay hidden, so that nobody's vote can be told.", &[("count", &FEWEST_VOTERS)])
            }),
            asked.withholds_votes.then(|| {
                tf("These are hands alone. Fewer than {count} phones voted, and adding them would give their votes away.", &[("count", &FEWEST_VOTERS)])
            }),
            trouble.get().map(|why| if_known(&why)),
            asked.model.and_then(|model| model.verdict.doubt()).map(if_known),
        ];
        Some(
            warnings
                .into_iter()
                .flatten()
                .map(|words| view! { <p class="warning" dir="auto">{words}</p> })
                .collect_view(),
        )
    };
    let sources = move || {
        let (asked, (devices, agreed, distance)) = (asked.get()?, tally.get().devices);
        let model = asked.model.as_ref();
        let notes = [
            asked.is_by_participant.then(|| t("The probe is user-written.")),
            match &asked.room {
                Some(Totals::Counts(counts)) => Some(tf("Guesses in this room: {count}.", &[("count", &counts.iter().sum::<u32>())])),
                _ => None,
            },
            model.map(|model| origin(model.source, &model.origin)),
            model.filter(|model| model.wordings == 1).map(|_| t("It was asked in this wording only.")),
            model.filter(|_| devices > 0).map(|_| {
                tf("Participants' devices that ran it too: {count}. With the same answer: {agreed}. Largest distance: {distance}.", &[("count", &devices), ("agreed", &agreed), ("distance", &format!("{distance:.4}"))])
            }),
            asked.people.as_ref().map(|(_, source)| tf("People surveyed: {source}. A majority's answer is not the right one.", &[("source", source)])),
        ];
        Some(notes.into_iter().flatten().collect::<Vec<_>>().join(" "))
    };
    view! { <div class="sources" aria-live="polite">{warnings}<p>{sources}</p></div> }.into_any()
}
