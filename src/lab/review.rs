//! Accept, edit or reject a pack's rows, one at a time.

use leptos::prelude::*;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::{Import, Pack, Probe};
use whosenorm_lab::protocol::ReadPack;
use whosenorm_lab::tasks::{GetUnderReview, KeepUnderReview};
use whosenorm_packs::review::{Decision, Review, Reviews, order};

use super::parts::picture::probe_picture;
use super::state::State;
use crate::i18n::{t, tf};
use crate::importer::{Importer, Reading};
use crate::shell::focus;
use crate::storage;
use crate::widgets::fields::{checkbox, hint, problem};
use crate::widgets::save::save_pack;
use crate::widgets::words;

/// Larger packs would crowd drafts and decisions out of the browser's few megabytes.
const MOST_KEPT_BYTES: usize = 1_000_000;

#[derive(Clone, Copy)]
struct Session {
    pack: StoredValue<Pack>,
    hash: StoredValue<String>,
    /// Positions in the pack, as they are shown.
    order: StoredValue<Vec<usize>>,
    review: RwSignal<Review>,
    /// A position in `order`, or just past its end.
    at: RwSignal<usize>,
}

fn stored() -> Result<Reviews> {
    storage::REVIEWS.load(Reviews::parse).map(Option::unwrap_or_default)
}

impl Session {
    fn of(pack: Pack, mut reviews: Reviews) -> Self {
        let hash = pack.sha256();
        let session = Self {
            review: RwSignal::new(reviews.packs.remove(&hash).unwrap_or_default()),
            order: StoredValue::new(order(&pack)),
            hash: StoredValue::new(hash),
            pack: StoredValue::new(pack),
            at: RwSignal::new(0),
        };
        session.go_to_undecided();
        session
    }

    fn probe(self, at: usize) -> Option<Probe> {
        Some(self.pack.read_value().probes[*self.order.read_value().get(at)?].clone())
    }

    fn go_to_undecided(self) {
        let (pack, review) = (self.pack.read_value(), self.review.read_untracked());
        let is_decided = |at: &&usize| review.0.contains_key(&pack.probes[**at].id);
        self.at.set(self.order.read_value().iter().take_while(is_decided).count());
    }

    /// Reads what is stored first, since another tab may have added to it.
    fn decide(self, state: State, id: String, decision: Decision) {
        state.persistence.request();
        let mut reviews = stored().unwrap_or_default();
        let review = reviews.packs.entry(self.hash.get_value()).or_default();
        *review = Review(
            self.review
                .get_untracked()
                .0
                .into_iter()
                .chain(review.0.clone())
                .chain([(id, decision)])
                .collect(),
        );
        self.review.set(review.clone());
        state.lab.note_saving(
            storage::REVIEWS
                .save(&serde_json::to_string(&reviews).unwrap_or_default(), Reviews::parse),
        );
        self.go_to_undecided();
        focus("row");
    }
}

/// Decisions are kept by a pack's hash, which one mended word changes.
fn carry_over(state: State, old: &Pack, new: &Pack) {
    let Ok(mut reviews) = stored() else { return };
    let Some(carried) =
        reviews.packs.get(&old.sha256()).map(|review| review.carried_over(old, new))
    else {
        return;
    };
    if !carried.0.is_empty() {
        reviews.packs.entry(new.sha256()).or_insert(carried);
        state.lab.note_saving(
            storage::REVIEWS
                .save(&serde_json::to_string(&reviews).unwrap_or_default(), Reviews::parse),
        );
    }
}

pub fn page() -> AnyView {
    let state = State::get();
    let pack = RwSignal::new(storage::UNDER_REVIEW.load(Pack::from_json).ok().flatten());
    if pack.read_untracked().is_none() {
        state.lab.attempt(async move {
            pack.try_set(state.lab.ask(GetUnderReview).await.unwrap_or_default());
            Ok(())
        });
    }
    let importer = Importer::new(state.lab, move |Reading { files, layout, .. }| async move {
        let import: Import = state.lab.ask_about(ReadPack(layout), &files).await?;
        let sample = import.sample();
        if let Ok(opened) = import.pack {
            let json = serde_json::to_string(&opened).map_err(Error::internal)?;
            if json.len() > MOST_KEPT_BYTES || storage::UNDER_REVIEW.write(&json).is_none() {
                storage::UNDER_REVIEW.clear();
                state.lab.ask(KeepUnderReview(opened.clone())).await?;
            }
            pack.try_get_untracked()
                .flatten()
                .iter()
                .for_each(|old| carry_over(state, old, &opened));
            pack.try_set(Some(opened));
        }
        Ok(sample)
    });
    let unreadable = stored().err().map(|cause| problem(words::unreadable(&cause.message)));
    view! {
        <p>{t("Rows that a model wrote can be wrong or hurtful. Check each against its source. Your decisions are saved on this device.")}</p>
        {unreadable}
        <div class="buttons">{importer.buttons(t("Open a file"))}</div>
        {importer.preview()}
        {hint(t("It takes any pack, such as the pack.json that “whosenorm atlas” writes."))}
        {move || pack.get().map(|pack| untrack(|| session(Session::of(pack, stored().unwrap_or_default()))))}
    }
    .into_any()
}

fn session(session: Session) -> AnyView {
    let row = move || match session.probe(session.at.get()) {
        Some(probe) => untrack(|| row(session, probe)),
        None => {
            view! { <h2 id="row" tabindex="-1">{t("Every row has a decision.")}</h2> }.into_any()
        }
    };
    view! {
        <div class="columns review">
            <section class="panel">
                {row}
                <div class="buttons small">
                    <button data-repeats="" disabled=move || session.at.get() == 0 on:click=move |_| *session.at.write() -= 1>{t("Previous row")}</button>
                </div>
            </section>
            {totals(session)}
        </div>
    }
    .into_any()
}

fn row(session: Session, probe: Probe) -> AnyView {
    let (state, earlier) = (State::get(), session.review.read().0.get(&probe.id).cloned());
    let shown =
        earlier.as_ref().map_or_else(|| probe.clone(), |decision| decision.applied_to(&probe));
    let (question, answers) = (RwSignal::new(shown.question), RwSignal::new(shown.answers));
    let original = StoredValue::new(probe.clone());
    let kept =
        Memo::new(move |_| Decision::keep(&original.read_value(), &question.read(), answers.get()));
    let decide = move |decision| session.decide(state, original.read_value().id.clone(), decision);
    let option = |option: &String| {
        let text = StoredValue::new(option.clone());
        let is_accepted = Signal::derive(move || answers.read().contains(&text.read_value()));
        checkbox(option.clone(), is_accepted, move |is_set| {
            // A statement is true or false, never both.
            let keeps_others = !original.read_value().is_statement();
            let stays = |option: &String| {
                if *option == *text.read_value() {
                    is_set
                } else if keeps_others {
                    answers.read().contains(option)
                } else {
                    !is_set
                }
            };
            let ticked = original.get_value().options.into_iter().filter(stays).collect();
            answers.set(ticked);
        })
    };
    let place = tf(
        "Row {number} of {total}",
        &[("number", &(session.at.get() + 1)), ("total", &session.order.read_value().len())],
    );
    let profile: Vec<String> =
        probe.profile.iter().map(|(field, value)| format!("{field}: {value}")).collect();
    view! {
        <h2 id="row" tabindex="-1">{place}</h2>
        <p class="tags"><bdi>{probe.community.clone()}</bdi>{(earlier == Some(Decision::Rejected)).then(|| view! { <span class="flag">{t("Rejected")}</span> })}</p>
        {session.pack.read_value().images.get(&probe.image_sha256).map(probe_picture)}
        {probe.passages.iter().chain([&probe.setting]).filter(|text| !text.is_empty()).map(|text| view! { <p dir="auto">{text.clone()}</p> }).collect_view()}
        <div class="field">
            <label for="statement">{t("Its words")}</label>
            <textarea id="statement" dir="auto" rows="3" prop:value=question on:input=move |event| question.set(event_target_value(&event))></textarea>
        </div>
        {(!probe.unnamed.is_empty()).then(|| hint(tf("With no place named, it reads “{words}”. Changing its words drops that wording.", &[("words", &probe.unnamed)])))}
        <fieldset class="buttons"><legend>{t("Its answer")}</legend>{probe.options.iter().map(option).collect_view()}</fieldset>
        {(!profile.is_empty()).then(|| hint(profile.join(" · ")))}
        {(!probe.evidence.is_empty()).then(|| view! { <h3>{t("What it was made from")}</h3><blockquote dir="auto">{probe.evidence.clone()}</blockquote> })}
        {(!probe.source.is_empty()).then(|| hint(tf("Source: {source}", &[("source", &probe.source)])))}
        {move || kept.get().err().map(|error| problem(error.message))}
        <div class="buttons">
            <button class="primary" disabled=move || kept.read().is_err() on:click=move |_| kept.get().into_iter().for_each(decide)>
                {move || if kept.get() == Ok(Decision::Accepted) { t("Accept") } else { t("Keep with my changes") }}
            </button>
            <button on:click=move |_| decide(Decision::Rejected)>{t("Reject")}</button>
        </div>
    }
    .into_any()
}

fn totals(Session { pack, review, .. }: Session) -> AnyView {
    let state = State::get();
    let figure = |name: String, value: String| view! { <div><dt>{name}</dt><dd><bdi dir="ltr">{value}</bdi></dd></div> };
    let figures = move || {
        let counts =
            [t("Accepted"), t("Edited"), t("Rejected")].into_iter().zip(review.read().counts());
        let rate = (t("Pass rate"), review.read().pass_rate().unwrap_or("–".into()));
        [rate]
            .into_iter()
            .chain(counts.map(|(name, count)| (name, count.to_string())))
            .map(|(name, value)| figure(name, value))
            .collect_view()
    };
    let export = move |_| {
        state.lab.attempt(async move {
            save_pack("reviewed.json", &review.read_untracked().passed(&pack.read_value())?)
        })
    };
    view! {
        <section class="panel agreement">
            <h2><bdi>{pack.read_value().name.clone()}</bdi></h2>
            {hint(pack.read_value().provenance.clone())}
            <div role="status"><dl>{figures}</dl></div>
            {hint(t("The pass rate is the share of the reviewed rows that needed no change, with its 95% interval. Rows come in a shuffled order, so a part is a fair sample."))}
            <div class="buttons small"><button on:click=export>{t("Export the rows that were kept")}</button></div>
            {state.persistence.warning()}
        </section>
    }
    .into_any()
}
