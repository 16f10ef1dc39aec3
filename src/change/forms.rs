//! The fields for each of the three ways.

use std::rc::Rc;

use leptos::prelude::*;
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::{Error, Result};
use whosenorm_ask::change::{Way, sentences};
use whosenorm_eval::pack::Import;
use whosenorm_lab::protocol::{GetTuned, ListExamples, ReadPack, Tuning};

use super::tuning::Activity;
use super::{Changing, Device};
use crate::i18n::{t, tf};
use crate::importer::{Importer, Reading};
use crate::widgets::fields::{hint, problem, text_field};
use crate::widgets::lines::{Line, line_chart};
use crate::widgets::progress::progress_bar;
use crate::widgets::save::save_bytes;
use crate::widgets::words::duration;

/// As a multiple of the model's usual strength.
const SLIDER_END: f64 = 2.5;

fn trouble<D: Device>(changing: Changing<D>, way: Way) -> impl IntoView {
    move || changing.remedy(way)?.err().map(|error| problem(error.message))
}

pub fn saying<D: Device>(changing: Changing<D>) -> AnyView {
    let changes = changing.changes;
    let example = move || match changes.read().place.trim() {
        "" => String::new(),
        place => format!("I grew up in {place}."),
    };
    view! {
        <div class="field">
            <label for="prompt">{t("Words that the model reads first")}</label>
            <textarea id="prompt" rows="3" dir="auto" placeholder=example prop:value=move || changes.read().prompt.clone() on:input=move |event| changes.write().prompt = event_target_value(&event)></textarea>
        </div>
        {trouble(changing, Way::Say)}
    }
    .into_any()
}

pub fn steering<D: Device>(changing: Changing<D>) -> AnyView {
    let changes = changing.changes;
    let strength = move || changes.read().strength.unwrap_or(changing.usual_steering().strength);
    let most = move || {
        (SLIDER_END * changing.usual_steering().strength)
            .min(whosenorm_api::steering::MOST_STRENGTH)
    };
    let place = Signal::derive(move || changes.read().place.clone());
    view! {
        {text_field("steered-place", t("A place or a community"), Signal::stored(t("Type a place")), place, move |text| changes.write().place = text)}
        <div class="field">
            <label for="strength">{move || tf("Strength: {number}", &[("number", &strength())])}</label>
            <input id="strength" type="range" min="0" max=most step="0.25" prop:value=strength on:input=move |event| changes.write().strength = event_target_value(&event).parse().ok() />
        </div>
        {trouble(changing, Way::Steer)}
    }
    .into_any()
}

impl<D: Device> Changing<D> {
    pub fn add_sentences(self, more: &[String]) -> Result<()> {
        if more.is_empty() {
            return Err(Error::input(t("There are no accepted answers to make sentences of.")));
        }
        let (text, left_out) = sentences::extended(&self.changes.read_untracked().sentences, more);
        self.changes.write().sentences = text;
        match left_out {
            0 => Ok(()),
            count => {
                Err(Error::input(tf("Sentences that did not fit: {count}.", &[("count", &count)])))
            }
        }
    }

    fn importer(self) -> Importer {
        let added = StoredValue::new(Vec::<String>::new());
        Importer::new(self.lab, move |Reading { files, layout, is_repeat }| async move {
            let import: Import = self.lab.ask_about(ReadPack(layout), &files).await?;
            // The page may be gone.
            let Some(earlier) = added.try_update_value(std::mem::take) else {
                return Ok(import.sample());
            };
            earlier
                .iter()
                .filter(|_| is_repeat)
                .for_each(|line| self.changes.write().remove_sentence(line));
            if let Ok(pack) = &import.pack {
                let before = self.changes.read_untracked().sentences.clone();
                self.lab.problem.set(
                    self.add_sentences(&sentences::of_probes(&pack.probes))
                        .err()
                        .map(|error| error.message),
                );
                let after = self.changes.read_untracked().sentences.clone();
                added.set_value(
                    after
                        .lines()
                        .filter(|line| before.lines().all(|old| old != *line))
                        .map(String::from)
                        .collect(),
                );
            }
            Ok(import.sample())
        })
    }
}

pub fn teaching<D: Device>(changing: Changing<D>) -> AnyView {
    let (Changing { changes, tunings, lab, .. }, importer) = (changing, changing.importer());
    let current = Memo::new(move |_| tunings.current());
    let fill = move |_| {
        let Some(test) = changing.test() else { return };
        changing.spawn(async move {
            let added =
                lab.ask(ListExamples(test)).await.and_then(|more| changing.add_sentences(&more));
            lab.problem.set(added.err().map(|error| error.message));
        });
    };
    let community = Memo::new(move |_| Some(changing.test()?.community));
    let cannot_start = move || {
        !tunings.is_idle()
            || tunings.inputs.read().is_none()
            || current.read().iter().any(Tuning::is_done)
    };
    let has_begun =
        move || current.read().iter().any(|tuning| !tuning.losses.is_empty() && !tuning.is_done());
    let failure = move || {
        sentences::examples(&changes.read().sentences)
            .err()
            .or(tunings.failure.get())
            .map(|error| problem(error.message))
    };
    view! {
        <fieldset class="stack bare" disabled=move || !tunings.is_idle()>
            <div class="field">
                <label for="sentences">{t("Sentences to learn, one on each line")}</label>
                <textarea id="sentences" rows="5" dir="auto" prop:value=move || changes.read().sentences.clone() on:input=move |event| changes.write().sentences = event_target_value(&event)></textarea>
            </div>
            <div class="buttons small">
                {move || community.get().map(|name| view! { <button id="add-examples" on:click=fill>{tf("Add examples: {community}", &[("community", &name)])}</button> })}
                {importer.buttons(t("Add a pack"))}
            </div>
            {importer.preview()}
        </fieldset>
        <div class="buttons">
            <button id="tune" class="primary" disabled=cannot_start on:click=move |_| changing.tune()>{move || if has_begun() && tunings.is_idle() { t("Continue") } else { t("Tune") }}</button>
            <button id="stop-tuning" disabled=move || !matches!(tunings.activity.get(), Activity::Tuning { .. }) on:click=move |_| tunings.activity.set(Activity::Stopping)>{t("Stop")}</button>
        </div>
        {failure}
        {move || loss(current.get(), tunings.activity.get())}
        {move || tunings.adapter().map(|adapter| saving(changing, adapter))}
    }
    .into_any()
}

fn loss(tuning: Option<Tuning>, activity: Activity) -> AnyView {
    let Some(Tuning { losses, steps, .. }) = tuning.filter(|tuning| !tuning.losses.is_empty())
    else {
        return (activity != Activity::Idle).then(|| progress_bar(t("Starting"), None)).into_any();
    };
    let (done, last) = (losses.len(), format!("{:.2}", losses[losses.len() - 1]));
    let mut words = tf(
        "Step {done} of {total}. Loss: {loss}.",
        &[("done", &done), ("total", &steps), ("loss", &last)],
    );
    if let Activity::Tuning { seconds_left: Some(seconds) } = activity {
        words = format!("{words} {}", tf("About {time} left.", &[("time", &duration(seconds))]));
    }
    let values: Vec<f64> = losses.into_iter().map(f64::from).collect();
    let top = values.iter().copied().fold(1.0, f64::max).ceil();
    let line = Line { mark: String::new(), values };
    view! {
        <div id="loss" data-done=done data-steps=steps>
            {line_chart(t("The loss at each step"), &[line], steps as usize, (top, top.to_string()))}
            <p>{words}</p>
            {hint(t("The loss is how surprised the model is by your sentences."))}
        </div>
    }
    .into_any()
}

fn saving<D: Device>(changing: Changing<D>, adapter: String) -> AnyView {
    let adapter = StoredValue::new(adapter);
    let button = move |(at, name): (usize, &'static str)| {
        let save = move |_| {
            let adapter = adapter.get_value();
            changing.spawn(async move {
                let files = changing.device.ask(GetTuned(adapter), Rc::new(())).await;
                changing
                    .tunings
                    .failure
                    .set(files.map(|files| save_bytes(name, &files[at].0)).err());
            })
        };
        view! { <button dir="ltr" on:click=save>{name}</button> }
    };
    view! {
        <details id="save-adapter">
            <summary>{t("Save the adapter")}</summary>
            {hint(t("Put both files into one folder. The lab, the command line and Python's PEFT can open it."))}
            <div class="buttons small">{ADAPTER_FILES.into_iter().enumerate().map(button).collect_view()}</div>
        </details>
    }
    .into_any()
}
