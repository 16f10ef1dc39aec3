//! Participants' finds and suggestions, as cards.

use leptos::prelude::*;
use whosenorm_api::words::Column;
use whosenorm_eval::language::ENGLISH;
use whosenorm_rooms::room::{Find, ProjectorView, Suggestion, whole_percent};
use whosenorm_rooms::tries::Words;

use super::question::{origin, with_blank};
use crate::i18n::t;
use crate::widgets::scoreboard::scoreboard;
use crate::widgets::shares::accepted_mark;

/// In characters.
const LONG_SENTENCE: usize = 120;

/// For words in a language whose reading controls were not asked.
pub fn language_warning(words: &Words) -> Option<String> {
    (words.completed.language != ENGLISH).then(|| t("The model may not read this language."))
}

pub fn options(options: Vec<(String, bool)>) -> AnyView {
    let each = |(text, is_accepted): (String, bool)| view! { <li><bdi>{text}</bdi>{is_accepted.then(accepted_mark)}</li> };
    view! { <ul class="find-options">{options.into_iter().map(each).collect_view()}</ul> }
        .into_any()
}

/// The model's first word for each place, or the options where it was not asked.
pub fn card(find: Find) -> AnyView {
    let line = |Column { place, words, .. }: &Column| {
        let first = words.first().map(|word| view! { <bdi class="found">{word.text.clone()}</bdi>" "<bdi dir="ltr">{whole_percent(word.logprob.exp())}</bdi> });
        view! { <dt><bdi>{place.clone().unwrap_or_else(|| t("No place added"))}</bdi></dt><dd>{first}</dd> }
    };
    let body = match &find.words {
        Some(words) => view! { <dl>{words.completed.columns.iter().map(line).collect_view()}</dl><p>{language_warning(words)}</p> }.into_any(),
        None => (view! { <p dir="auto">{find.community}</p> }, options(find.options)).into_any(),
    };
    let is_long = find.question.chars().count() > LONG_SENTENCE;
    view! { <div class="find" class:long=is_long><h3 dir="auto">{with_blank(&find.question)}</h3>{body}</div> }
        .into_any()
}

pub fn gallery(view: Memo<ProjectorView>) -> AnyView {
    let finds = Memo::new(move |_| view.read().gallery.clone());
    let sources = move || {
        let mut origins = Vec::new();
        for words in finds.get().into_iter().filter_map(|find| find.words) {
            let origin = origin(words.source, &words.completed.origin);
            origins.extend((!origins.contains(&origin)).then_some(origin));
        }
        origins.join(" ")
    };
    let cards = move || {
        match finds.get() {
        none if none.is_empty() => view! { <p class="empty">{t("Send your best find to the host. Approved finds appear here.")}</p> }.into_any(),
        finds => finds.into_iter().map(card).collect_view().into_any(),
    }
    };
    view! { <div class="gallery">{cards}</div><div class="sources"><p>{sources}</p></div> }
        .into_any()
}

pub fn suggestion(suggestion: Suggestion) -> AnyView {
    let kind = if let Suggestion::Prompt(_) = suggestion {
        t("A prompt")
    } else {
        t("A sentence to learn")
    };
    let is_long = suggestion.text().chars().count() > LONG_SENTENCE;
    view! { <div class="find" class:long=is_long><p>{kind}</p><h3 dir="auto">{suggestion.text().to_owned()}</h3></div> }.into_any()
}

pub fn suggestions_or_scoreboard(view: Memo<ProjectorView>) -> AnyView {
    let shown =
        Memo::new(move |_| view.with(|view| (view.scoreboard.clone(), view.suggestions.clone())));
    let contents = move || match shown.get() {
        (Some(board), _) => scoreboard(&board, &[]),
        (None, suggestions) => view! {
            <h2 dir="auto">{t("Suggest a prompt or a sentence on your phone")}</h2>
            <div class="gallery">{suggestions.into_iter().map(suggestion).collect_view()}</div>
        }
        .into_any(),
    };
    contents.into_any()
}
