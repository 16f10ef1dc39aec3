//! A device's speed, as `whosenorm bench` and the device check show it.

use whosenorm_api::speed::{KernelSpeed, Speed, StepTime};
use whosenorm_api::wording::{count, percent};

use crate::document::{Section, Table};

fn gigaflops(flops_per_second: f64) -> String {
    format!("{:.1} GFLOP/s", flops_per_second / 1e9)
}

pub fn sections(speed: &Speed) -> Vec<Section> {
    let job = format!(
        "{} of {} tokens that share nothing; median of {} runs",
        count(speed.prompts, "prompt"),
        speed.prompt_tokens,
        speed.runs
    );
    let model = speed
        .agreement
        .model
        .map_or("no known answer for these weights".into(), |by| format!("{by:.5}"));
    let mut sections = vec![
        Section::titled("Speed").with_facts([
            ("Model", speed.origin.model.to_string()),
            ("Device", speed.origin.device.to_string()),
            ("Job", job),
            ("Tokens", format!("{:.1} a second", speed.tokens_per_second)),
            ("Arithmetic", gigaflops(speed.flops_per_second)),
        ]),
        Section::titled("Difference from the reference, in summed log-probability").with_facts([
            ("Test models", format!("{:.5}", speed.agreement.kernels)),
            ("This model", model),
            ("Allowed", speed.origin.device.numerics.tolerance().to_string()),
        ]),
    ];
    sections.extend(step_section(speed));
    sections.extend(kernel_section(speed));
    sections
}

fn step_section(speed: &Speed) -> Option<Section> {
    let total = speed.steps.0.iter().map(|time| time.seconds).reduce(|a, b| a + b)?;
    let row = |StepTime { step, seconds }: &StepTime| {
        vec![step.to_string(), format!("{:.1}", seconds * 1e3), percent(seconds / total)]
    };
    let table = Table::new(["Kernel", "ms", "Share"], speed.steps.0.iter().map(row));
    Some(Section { table: Some(table), ..Section::titled("Time for one prompt") })
}

fn kernel_section(speed: &Speed) -> Option<Section> {
    let best =
        speed.kernels.iter().filter_map(|kernel| kernel.flops_per_second).reduce(f64::max)?;
    let row = |kernel: &KernelSpeed| {
        let rate = kernel.flops_per_second.map_or("refused, or wrong".into(), gigaflops);
        vec![kernel.name.clone(), rate, if kernel.in_use { "yes" } else { "no" }.into()]
    };
    Some(Section {
        table: Some(Table::new(["Variant", "Speed", "In use"], speed.kernels.iter().map(row))),
        notes: vec![format!(
            "The whole model runs at {:.0}% of the best of these.",
            100.0 * speed.flops_per_second / best
        )],
        ..Section::titled("A bare matrix product, checked against the CPU")
    })
}
