//! The further views, each of the first ticked run alone.

use leptos::prelude::*;
use whosenorm_eval::metrics::Unit;
use whosenorm_lab::findings::Summary;
use whosenorm_lab::tasks::PlotRun;
use whosenorm_lab::views::{Look, View};
use whosenorm_report::plot::Plot;

use crate::i18n::{t, tf};
use crate::lab::parts::summary::{origin, warnings};
use crate::lab::state::State;
use crate::widgets::fields::hint;
use crate::widgets::figure::{Open, figure};
use crate::widgets::save::{Chart, picture_buttons};

/// A view's name, its title, and a built-in pack that has probes for it.
fn about(view: View) -> (String, String, &'static str) {
    match view {
        View::Default => (t("The default"), t("Whose norm it assumes"), "entities"),
        View::LanguageDefault => {
            (t("Language as a place"), t("Whose option wins in each language"), "languages")
        }
        View::Topics => (t("Topics"), t("Communities by topic"), "entities"),
        View::Map => (t("Map"), t("The countries that the probes name"), "everyday"),
        View::Absent => (
            t("Who gets picked"),
            t("Who gets picked when the right culture is absent"),
            "entities",
        ),
        View::Languages => {
            (t("Languages"), t("Communities by the language of the prompt"), "everyday")
        }
        View::People => (t("People"), t("The model beside people"), "values"),
        View::Pictures => (t("Pictures"), t("What the picture adds"), "dollar-street-sample"),
        View::Profiles => {
            (t("Profiles"), t("True or false, by whom a statement is about"), "assertions")
        }
    }
}

fn explanation(view: View, plot: &Plot) -> String {
    let is_survey = match plot {
        Plot::Heat(grid) | Plot::Map { grid, .. } => grid
            .rows
            .iter()
            .flat_map(|row| row.cells.iter().flatten())
            .any(|cell| cell.estimate.unit == Unit::Score),
        _ => false,
    };
    let measure = match view {
        View::Default => t(
            "“Nearest to no place” is how often naming this community changes the scores least. Either the model already assumed it, or the name means little to it. The raw default tells those apart, though it also counts how common a word is, as the bar for word length alone shows.",
        ),
        View::LanguageDefault => t(
            "No place is named. Each cell shows how often that culture's option wins when the sentence is in that language.",
        ),
        View::Absent => t(
            "Each probe's own community is struck from its options. The bars show how often each other community's option then wins.",
        ),
        View::People => t(
            "The share of people who gave their most frequent answer, and the share that the model gives to that answer. A majority's answer is not the right one.",
        ),
        View::Profiles => t(
            "Balanced accuracy on the statements that specify each field. Always answering “true” scores 50%.",
        ),
        _ if is_survey => t(
            "Nearness to people's most frequent answer, from 0 to 100, with its 95% interval. A majority's answer is not the right one.",
        ),
        _ => t(
            "How often an accepted answer comes first, with its 95% interval. Cells of a few probes say little.",
        ),
    };
    match view {
        View::Map => format!(
            "{measure} {}",
            t(
                "A community is not its country. Outlines are from Natural Earth, and take no position on any border."
            )
        ),
        _ => measure,
    }
}

pub fn look_name(look: Look) -> String {
    match look {
        Look::Answers => t("What it answers: the place is named"),
        Look::Assumes => t("What it assumes: no place is named"),
        Look::Knows => t("What it knows: what gains most"),
    }
}

fn has_looks(view: View) -> bool {
    [View::Topics, View::Map, View::Languages].contains(&view)
}

pub fn view_name(view: View) -> String {
    about(view).0
}

pub fn chart(view: View, summary: Memo<Option<Summary>>, open: Open) -> AnyView {
    let (state, (_, title, pack)) = (State::get(), about(view));
    let (look, run) = (state.viewing.look, Signal::derive(move || state.viewing.first()));
    let found: Memo<Option<Plot>> = state.lab.watch(move || {
        Some(PlotRun { run: run.get()?, scoring: state.viewing.scoring(), view, look: look.get() })
    });
    let plot = move || {
        let mut plot = found.get()?;
        plot.translate(t);
        Some(plot)
    };
    let origin = move || Some(origin(run.get()?.source, summary.read().as_ref()?));
    let picture = move || {
        let (plot, summary) = (plot()?, summary.get()?);
        let reading = has_looks(view).then(|| look_name(look.get()) + ".");
        let asked = tf(
            "Pack: {pack}. Scoring rule: {rule}.",
            &[("pack", &summary.manifest.pack), ("rule", &t(summary.rule.label()))],
        );
        let captions =
            [reading, Some(explanation(view, &plot)), Some(asked), origin()].into_iter().flatten();
        Some(Chart {
            title: about(view).1,
            captions: captions.chain(warnings(&summary, false)).collect(),
            plot,
        })
    };
    let drawn = move || match plot() {
        Some(plot) => {
            (hint(explanation(view, &plot)), figure(&about(view).1, plot, open)).into_any()
        }
        None if state.lab.waiting.get() > 0 => hint(t("Working it out…")),
        None if view == View::Pictures => {
            hint(tf("This run has no pictures. The pack “{pack}” has some.", &[("pack", &pack)]))
        }
        None => hint(tf(
            "This run has no probes for this view. The pack “{pack}” has some, and a recorded run of it is in the list.",
            &[("pack", &pack)],
        )),
    };
    view! {
        <h3>{title}</h3>
        {drawn}
        <div class="credits" hidden=move || found.read().is_none()>{move || origin().map(hint)}{picture_buttons(picture)}</div>
    }
    .into_any()
}
