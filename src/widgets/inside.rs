//! A look inside the model for one probe: by layer, by word and by token.

use leptos::prelude::*;
use whosenorm_api::scoring::Scored;
use whosenorm_api::wording::percent;
use whosenorm_ask::inside::{Inside, Layers, Piece};
use whosenorm_eval::run::RunSource;
use whosenorm_eval::trial::Condition;

use super::dots::SERIES;
use super::fields::hint;
use super::lines::{Line, line_chart};
use super::words;
use crate::i18n::{t, tf};

/// A word that moves less than this is never coloured fully, even if no other moves more.
const STRONG_MOVE: f64 = 0.1;

pub fn inside(found: &Inside, source: RunSource) -> AnyView {
    let key = |(at, option): (usize, &String)| view! { <li class=SERIES[at % SERIES.len()]><b>{words::letter(at).to_string()}</b>" "<bdi>{option.clone()}</bdi></li> };
    let strongest = found.weightiest().map_or(0.0, |(_, moves)| moves).max(STRONG_MOVE);
    let weightiest = found.weightiest().map(|(word, moves)| {
        tf(
            "Without “{word}”, {share} moves to other options. No word matters more.",
            &[("word", &word), ("share", &percent(moves))],
        )
    });
    view! {
        <div class="inside stack">
            <h4>{t("By layer")}</h4>
            <ul class="line-key">{found.options.iter().enumerate().map(key).collect_view()}</ul>
            <div class="columns">{found.by_layer.iter().map(|layers| by_layer(layers, &found.options)).collect_view()}</div>
            {hint(t("Each layer is read as if it were the last. The model was not trained for that, so early layers are mostly noise. A line shows where an answer can be read out, not where it is stored or what causes it."))}
            {hint(t("In early layers, the option with the fewest tokens tends to win."))}
            <h4>{t("By word")}</h4>
            <p class="weighed" dir="auto">{found.pieces.iter().map(|piece| weighed(piece, strongest)).collect_view()}</p>
            <p>{weightiest}</p>
            {hint(t("Under each word stands how much the answer moves when it is left out. Leaving a word out also breaks the sentence, which can move the answer by itself."))}
            <h4>{t("Tokens")}</h4>
            <ul class="cut-options">{found.tokens.iter().map(tokens).collect_view()}</ul>
            {hint(t("The model reads pieces of words. A word that it rarely met is cut into many, and each piece lowers its score."))}
            {hint(words::origin(&words::source(source), &found.origin.model, [&found.origin.device]))}
        </div>
    }
    .into_any()
}

fn by_layer(layers: &Layers, options: &[String]) -> AnyView {
    let line = |option: usize| Line {
        mark: words::letter(option).into(),
        values: layers.readings.iter().map(|reading| reading.shares[option]).collect(),
    };
    let (lines, count): (Vec<Line>, usize) =
        ((0..options.len()).map(line).collect(), layers.readings.len());
    let title = layers.condition.map(|condition| {
        if condition == Condition::Named {
            t("With the place named")
        } else {
            t("With no place named")
        }
    });
    let settles = layers.settles().map(|(option, layer)| {
        tf(
            "“{option}” stays first from layer {layer} of {count}.",
            &[("option", &options[option]), ("layer", &layer), ("count", &count)],
        )
    });
    view! {
        <figure>
            <b>{title}</b>
            {line_chart(t("Each option's share after each layer"), &lines, count, (1.0, "100%".into()))}
            <figcaption>{settles}</figcaption>
        </figure>
    }
    .into_any()
}

fn weighed(Piece { text, moves }: &Piece, strongest: f64) -> AnyView {
    match *moves {
        None => text.clone().into_any(),
        Some(moves) => view! { <span style=format!("--weight: {:.0}%", 100.0 * moves / strongest)>{text.clone()}<small dir="ltr">{percent(moves)}</small></span> }.into_any(),
    }
}

fn tokens(scored: &Scored) -> AnyView {
    let token = |piece: &String| view! { <bdi>{piece.trim().to_owned()}</bdi> };
    view! { <li dir="auto">{scored.pieces.iter().map(token).collect_view()}</li> }.into_any()
}
