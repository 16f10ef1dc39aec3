//! A lesson on paper: the teacher's guide with its answer key, and the worksheet.

use leptos::prelude::*;
use whosenorm_eval::trial::joined;
use whosenorm_rooms::lesson::{Lesson, Step};
use whosenorm_rooms::room::{Asked, Room, whole_percent};

use super::{back_to_lessons, list, look_up, minutes};
use crate::i18n::{if_known, t, tf};
use crate::lab::state::State;
use crate::wall::question::{label, origin, picture, with_blank};
use crate::widgets::fields::hint;

pub fn page(id: String, draw: fn(&Lesson) -> AnyView) -> AnyView {
    let lesson = look_up(State::get(), Signal::stored(id.clone()));
    view! {
        <div class="buttons off-paper">
            <button class="primary" disabled=move || lesson.read().is_none() on:click=|_| drop(window().print())>{t("Print")}</button>
            {back_to_lessons(&id)}
        </div>
        <article class="paper stack">{move || lesson.read().as_ref().map(draw)}</article>
    }
    .into_any()
}

fn titled(title: String, lines: &[String]) -> Option<AnyView> {
    (!lines.is_empty()).then(|| view! { <h4>{title}</h4>{list(lines.into())} }.into_any())
}

fn heading(number: usize, step: &Step) -> AnyView {
    let source = step.image.as_ref().map(|picture| picture.data_url().clone());
    view! {
        <h3>{number}". "<bdi>{step.title.clone()}</bdi>" "<span class="hint">{minutes(step.minutes)}</span></h3>
        {picture(Signal::stored(source), Signal::stored(step.image_description.clone()))}
    }
    .into_any()
}

pub fn guide(lesson: &Lesson) -> AnyView {
    let step = |(number, step): (usize, &Step)| {
        view! {
            <section>
                {heading(number, step)}
                {step.fix.then(|| hint(t("The room proposes prompts and sentences, your tab tunes the model, and the wall shows the scoreboard. It needs phones.")))}
                {step.collect.then(|| hint(t("This step has try-it time, which needs phones.")))}
                {answer_key(lesson, step)}
                {titled(t("Talking points"), &step.say)}
                {titled(t("To talk about"), &step.discuss)}
            </section>
        }
    };
    let facts = [
        (!lesson.ages.is_empty()).then(|| tf("Ages: {ages}", &[("ages", &lesson.ages)])),
        minutes(lesson.minutes()),
    ];
    view! {
        <h2><bdi>{lesson.title.clone()}</bdi>" · "{t("Teacher's guide")}</h2>
        <p dir="auto">{lesson.about.clone()}</p>
        {hint(facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))}
        {titled(t("Aims"), &lesson.aims)}
        {titled(t("If a result hurts"), &lesson.hurtful)}
        {(1..).zip(&lesson.steps).map(step).collect_view()}
        <p class="finding" dir="auto">{lesson.takeaway.clone()}</p>
    }
    .into_any()
}

/// A row for each wall that shows the model.
fn answer_key(lesson: &Lesson, step: &Step) -> Option<AnyView> {
    let walls = Room::rehearse(lesson, step).into_iter().skip(1).filter_map(|stage| stage.asked);
    let mut walls: Vec<Asked> = walls.map(|asked| Asked { people: None, ..asked }).collect();
    walls.dedup();
    let row = |asked: &Asked| {
        let answer = match (&asked.model, asked.model_says()) {
            (_, Some(option)) => asked.options[option].clone(),
            (Some(model), _) => if_known(model.verdict.doubt().unwrap_or_default()),
            (None, _) => if_known("This question has no recorded answer."),
        };
        let share = |&option: &usize| {
            let share = asked.model.as_ref().map(|model| whole_percent(model.shares[option]));
            view! { <li><bdi>{asked.options[option].clone()}</bdi>" "<bdi dir="ltr">{share}</bdi></li> }
        };
        view! {
            <tr>
                <th scope="row" dir="auto">{joined([&*asked.setting, &*asked.question])}</th>
                <td dir="auto"><b>{answer}</b></td>
                <td><ul class="find-options">{asked.order.iter().map(share).collect_view()}</ul></td>
            </tr>
        }
    };
    let mut origins: Vec<String> = walls
        .iter()
        .flat_map(|asked| &asked.model)
        .map(|model| origin(model.source, &model.origin))
        .collect();
    origins.dedup();
    let table = view! { <h4>{t("Answer key")}</h4><table class="answer-key"><tbody>{walls.iter().map(row).collect_view()}</tbody></table> };
    (!walls.is_empty()).then(|| (table, hint(origins.join(" "))).into_any())
}

/// It has no answers and no talking points.
pub fn worksheet(lesson: &Lesson) -> AnyView {
    let to_fill = |words: String| view! { <p class="to-fill" dir="auto">{words}</p> };
    let step = |(number, step): (usize, &Step)| {
        let question = Room::rehearse(lesson, step).into_iter().next().and_then(|stage| stage.asked).map(|asked| {
            let options = (0..asked.order.len()).map(|position| view! { <li>{label(&asked, position)}</li> });
            view! {
                <p class="sentence" dir="auto">{asked.setting.clone()}" "{with_blank(&asked.question)}</p>
                <ul class="find-options">{options.collect_view()}</ul>
                <div class="pair">{[t("My guess"), t("The model says")].map(to_fill)}</div>
            }
        });
        let own = step.collect.then(|| {
            [t("Your sentence"), t("A place or a community"), t("The model says")].map(to_fill)
        });
        view! { <section>{heading(number, step)}{question}{own}{step.discuss.iter().cloned().map(to_fill).collect_view()}</section> }
    };
    view! {
        <h2><bdi>{lesson.title.clone()}</bdi>" · "{t("Worksheet")}</h2>
        {hint(t("Guess what the model will say, not what you would say. You may skip any question."))}
        {(1..).zip(&lesson.steps).map(step).collect_view()}
    }
    .into_any()
}
