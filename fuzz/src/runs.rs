//! A run file, then its report and its comparison with itself.

use whosenorm_api::Choice;
use whosenorm_api::Result;
use whosenorm_eval::method::Rule;
use whosenorm_eval::run::Run;
use whosenorm_eval::trial::Condition;
use whosenorm_report::compare::{Comparison, RunTable, paired, run_names};
use whosenorm_report::document;
use whosenorm_report::report::{Report, figure_table, option_table};

use crate::checked_in;

pub fn read(input: &[u8]) -> Result<()> {
    let run = Run::parse(input)?;
    let rule = Rule::ALL[input.len() % Rule::ALL.len()];
    let reports = [Report::of(&run, rule.into())];
    let comparison = Comparison::of(&run, &run, Condition::Named, rule);
    assert_eq!(comparison.agreed, comparison.compared);
    paired(&run, &run, rule);
    let mut sections = reports[0].sections();
    sections.extend(comparison.sections(["", ""]).into_iter().chain([reports[0].probe_section()]));
    let twice = [run.clone(), run.clone()];
    let names = run_names(&[&run.manifest; 2], &[]);
    sections.extend(
        RunTable::of(&twice, &names, rule.into(), None, None).iter().flat_map(RunTable::sections),
    );
    document::latex(&sections);
    document::text(&sections);
    document::html("", &sections);
    let names = [run.manifest.pack.clone()];
    document::csv(&figure_table(&reports, &names));
    run.manifest.command();
    document::csv(&option_table(&[run], &reports, &names));
    Ok(())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let recording = |name| checked_in(&format!("www/recorded/{name}.jsonl.gz"));
    let start = |(name, probes)| {
        let mut run = Run::parse(&recording(name)).unwrap();
        run.observations.truncate(probes);
        run.to_json_lines().into_bytes()
    };
    let starts = [("assertions", 2), ("entities", 1), ("starter", 2), ("values", 1)];
    starts.map(start).into_iter().chain([recording("story-small")]).collect()
}
