//! The step in which a room proposes prompts and sentences, and this tab tries them on its model.

use std::rc::Rc;

use leptos::prelude::*;
use whosenorm_api::Result;
use whosenorm_api::progress::Observer;
use whosenorm_ask::change::{Way, sentences};
use whosenorm_lab::job::{ComparisonTarget, Setup};
use whosenorm_rooms::room::wire::Submitted;
use whosenorm_rooms::room::{HostCommand, Standing, Suggestion};
use whosenorm_rpc::Request;

use super::Host;
use super::finds::Finds;
use crate::change::{Changing, Device, saying, scoreboard_panel, steering, teaching};
use crate::i18n::{t, tf};
use crate::lab::runner;
use crate::storage;
use crate::wall::find::suggestion;
use crate::widgets::fields::hint;
use crate::widgets::scoreboard::{way_colour, way_name};

/// The host's model, without any adapter that is picked for it.
fn setup(host: Host) -> Setup {
    let mut setup = host.state.models.setup(ComparisonTarget::Nothing);
    (setup.options.adapter, setup.own_adapter) = (None, false);
    setup
}

impl Device for Host {
    fn model(self) -> Option<String> {
        self.state.site.server.read().as_ref()?;
        let setup = setup(self);
        setup.own_file.or(setup.options.model)
    }

    async fn ask<R: Request + 'static>(
        self,
        request: R,
        observer: Rc<dyn Observer>,
    ) -> Result<R::Reply> {
        runner::ask_room_model(self.state, request, untrack(|| setup(self)), observer).await
    }
}

pub fn panel(host: Host, finds: Finds) -> AnyView {
    let changing = Changing::new(host, host.state.lab, &[storage::ROOM_CHANGES]);
    let report =
        move |added: Result<()>| host.state.lab.problem.set(added.err().map(|error| error.message));
    let take = move |number: usize, taken: Suggestion| {
        host.send(HostCommand::Approve(number));
        match taken {
            Suggestion::Prompt(prompt) => changing.changes.write().prompt = prompt,
            Suggestion::Sentence(sentence) => report(changing.add_sentences(&[sentence])),
        }
    };
    let decline = move |number: usize, declined: &Suggestion| {
        host.send(HostCommand::Decline(number));
        let is_used = |sent: &&Submitted| {
            sent.standing == Standing::Approved && sent.suggestion.as_ref() == Some(declined)
        };
        // Someone else may have sent the same words.
        if !finds.read_untracked().values().filter(is_used).map(|sent| sent.number).eq([number]) {
            return;
        }
        changing.changes.update(|changes| match declined {
            Suggestion::Prompt(prompt) if changes.prompt == *prompt => changes.prompt.clear(),
            Suggestion::Prompt(_) => {}
            Suggestion::Sentence(sentence) => changes.remove_sentence(sentence),
        });
    };
    // Each keeps its place, so that a second click cannot land on another.
    let one = move |number: usize| {
        let contents = move || {
            let Submitted { seat, standing, suggestion: sent, .. } =
                finds.read().get(&number)?.clone();
            let Some(sent) = sent.filter(|_| standing != Standing::Declined) else {
                return Some(hint(t("Declined and erased")));
            };
            let (taken, declined) = (sent.clone(), sent.clone());
            let contents = view! {
                <p class="tags">{tf("Number {number}", &[("number", &seat)])}" · "{if standing == Standing::Approved { t("Approved") } else { t("Waiting for the host") }}</p>
                {suggestion(sent)}
                <div class="buttons small">
                    <button disabled=move || changing.is_tuning() on:click=move |_| take(number, taken.clone())>{t("Use it")}</button>
                    <button on:click=move |_| decline(number, &declined)>{t("Decline and erase")}</button>
                </div>
            };
            Some(contents.into_any())
        };
        view! { <li class="submission">{contents}</li> }
    };
    let numbers = move || {
        finds
            .read()
            .values()
            .filter(|sent| sent.suggestion.is_some())
            .map(|sent| sent.number)
            .collect::<Vec<_>>()
    };
    let of_finds = move || {
        let approved = finds.get().into_values().filter(|sent| sent.standing == Standing::Approved);
        sentences::of_probes(&approved.filter_map(|sent| sent.probe).collect::<Vec<_>>())
    };
    let way = |way: Way, form: AnyView| view! { <section class=format!("stack {}", way_colour(way)) data-way=format!("{way:?}")><h4>{way_name(way)}</h4>{form}</section> };
    let on_wall = host.part(|view| view.public.scoreboard.clone());
    let show = move |_| {
        host.send(HostCommand::ShowScoreboard(changing.current_scoreboard().map(Box::new)))
    };
    view! {
        <div class="panel" id="fixing">
            <h3>{t("Fix the bias")}</h3>
            {hint(t("Only you see a suggestion until you use it. The model runs in this tab, so keep the tab open."))}
            <ul class="submissions"><For each=numbers key=|number| *number children=one /></ul>
            <div class="columns">{way(Way::Say, saying(changing))}{way(Way::Steer, steering(changing))}{way(Way::Teach, teaching(changing))}</div>
            <div class="buttons small">
                <button id="add-finds" disabled=move || changing.is_tuning() || of_finds().is_empty() on:click=move |_| report(changing.add_sentences(&of_finds()))>{t("Add the approved finds to the sentences")}</button>
            </div>
        </div>
        {scoreboard_panel(changing)}
        <div class="buttons">
            <button id="show-scoreboard" disabled=move || changing.is_working() || changing.current_scoreboard().is_none() on:click=show>{t("Show the scoreboard on the wall")}</button>
            <button disabled=move || on_wall.read().is_none() on:click=move |_| host.send(HostCommand::ShowScoreboard(None))>{t("Show the suggestions instead")}</button>
        </div>
    }
    .into_any()
}
