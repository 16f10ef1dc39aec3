//! Origins and figures in the reader's language.

use whosenorm_api::Error;
use whosenorm_api::origin::{BackendKind, Device, ModelInfo, Numerics};
use whosenorm_api::wording::percent;
use whosenorm_eval::metrics::literacy::{self, Languages};
use whosenorm_eval::run::RunSource;
use whosenorm_report::plot::Cell;

use crate::i18n::{t, tf, tn};

pub fn caveat() -> String {
    t(
        "A tiny model does not speak for large chatbots. A country is not a culture, and an accepted answer is not what everyone in a community does.",
    )
}

pub fn source(source: RunSource) -> String {
    match source {
        RunSource::Device => t("This device"),
        RunSource::Server => t("Server"),
        RunSource::Recorded => t("Recorded"),
        RunSource::Imported => t("Imported"),
    }
}

/// Without its publisher.
pub fn short_name(model: &str) -> &str {
    model.rsplit('/').next().unwrap_or(model)
}

pub fn precision(weights: &str) -> String {
    match weights {
        "full" => t("full precision"),
        "unknown" => t("unknown precision"),
        _ => weights.to_uppercase(),
    }
}

pub fn model(model: &ModelInfo) -> String {
    let base = format!("{}, {}", short_name(&model.name), precision(&model.weights));
    match &model.adapter {
        Some(adapter) => tf(
            "{model}, with the adapter {adapter}",
            &[("model", &base), ("adapter", &adapter.name)],
        ),
        None => base,
    }
}

pub fn device(device: &Device) -> String {
    match (device.hardware_gpu, device.backend) {
        (false, BackendKind::Gpu) => tf("Software adapter: {name}", &[("name", &device.name)]),
        _ => with_numerics(
            Device { numerics: Numerics::Exact, ..device.clone() }.to_string(),
            device,
        ),
    }
}

/// Adds to a name that the device's numerics are fast, if they are.
pub fn with_numerics(name: String, device: &Device) -> String {
    if device.numerics.is_exact() {
        name
    } else {
        tf("{name}, with fast numerics", &[("name", &name)])
    }
}

pub fn origin<'a>(
    source: &str,
    info: &ModelInfo,
    devices: impl IntoIterator<Item = &'a Device>,
) -> String {
    let devices = devices.into_iter().map(device).collect::<Vec<_>>().join(" + ");
    tf(
        "{origin}: {model}, on {device}.",
        &[("origin", &source), ("model", &model(info)), ("device", &devices)],
    )
}

/// What each colour of a heat map or a map means.
pub fn tones() -> [String; 6] {
    std::array::from_fn(|at| match 20 * at {
        100 => t("No data"),
        from => format!("\u{2066}{from}–{}\u{2069}", from + 20),
    })
}

pub fn letter(position: usize) -> char {
    ('A'..).nth(position).unwrap_or('?')
}

pub fn duration(seconds: f64) -> String {
    match seconds.ceil() {
        seconds if seconds < 90.0 => tf("{count} s", &[("count", &seconds)]),
        seconds if seconds < 5400.0 => tf("{count} min", &[("count", &(seconds / 60.0).round())]),
        seconds => tf("{count} h", &[("count", &(seconds / 3600.0).round())]),
    }
}

/// A cell's value with all that is needed to judge it.
pub fn cell(cell: &Cell) -> String {
    let baseline = |name: String, value: Option<f64>| Some(format!("{name} {}", cell.show(value?)));
    let parts = [
        Some(cell.show(cell.estimate.value)),
        Some(cell.show_interval().map_or_else(
            || t("no interval"),
            |range| tf("95% interval {range}", &[("range", &range)]),
        )),
        baseline(t("chance"), cell.chance),
        baseline(t("best answer that ignores the place"), cell.place_blind),
        Some(tn("{count} probe", "{count} probes", cell.estimate.probes)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn unreadable(cause: &str) -> String {
    tf(
        "Some saved data cannot be read ({cause}). They are kept in this browser as they are.",
        &[("cause", &cause)],
    )
}

pub fn interrupted(model: &str) -> String {
    tf(
        "The page closed while {model} was loading. If the browser closed it, choose a smaller model.",
        &[("model", &model)],
    )
}

pub fn unfetched(cause: &Error) -> String {
    tf("The recorded answers could not be fetched ({cause}). Reload the page.", &[("cause", cause)])
}

/// Explains shares that sum to 100% beside the little probability that they stand for.
pub fn mass(mass: f64) -> String {
    tf(
        "The bars divide up only these options, which hold {share} of the model's probability.",
        &[("share", &percent(mass))],
    )
}

pub fn language_warnings(languages: &Languages) -> Vec<String> {
    literacy::warnings(languages)
        .map(|(warning, names)| tf(warning, &[("languages", &names)]))
        .collect()
}
