//! Run files, comparisons and exports.

use whosenorm_api::origin::Numerics;
use whosenorm_eval::trial::Condition;
use whosenorm_report::compare::{Comparison, Kind};
use whosenorm_report::document;
use whosenorm_report::report::option_table;

use super::*;

fn leaning(share: f64) -> Run {
    let pack = pack("question,options,answer,community\nچه؟,=1+1|<b>y,=1+1,<i>\nAnd?,p|q,p,b");
    run(&pack, Method::Question, |_, option| match option {
        "=1+1\n" => share.ln(),
        "<b>y\n" => (1.0 - share).ln(),
        "p\n" => -1.0,
        _ => -2.0,
    })
}

#[test]
fn a_run_file_reads_back_whole_and_any_cut_keeps_its_finished_rows() {
    let run = leaning(0.7);
    let file = run.to_json_lines().into_bytes();
    assert_eq!(Run::parse(&file).unwrap(), run);
    let ends: Vec<usize> = (0..file.len()).filter(|&at| file[at] == b'\n').collect();
    for cut in ends[0]..file.len() {
        let finished = ends[1..].iter().filter(|&&end| end <= cut).count();
        assert_eq!(
            Run::parse(&file[..cut]).unwrap().observations,
            run.observations[..finished],
            "cut at {cut}"
        );
    }
}

#[test]
fn a_damaged_or_newer_run_file_is_refused_by_line() {
    let file = leaning(0.7).to_json_lines();
    for (old, new, words) in [
        ("\"format\":1", "\"format\":2", "has format 2"),
        ("\"order\":[0,1]", "\"order\":[0,7]", "line 2: a trial's order"),
        ("\"id\":\"2\"", "\"id\":\"1\"", "line 3: probe “1” appears twice"),
    ] {
        let error = Run::parse(file.replacen(old, new, 1).as_bytes()).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

#[test]
fn a_comparison_counts_flips_and_distance() {
    let comparison = Comparison::of(&leaning(0.7), &leaning(0.4), Condition::Named, Rule::Sum);
    assert_eq!((comparison.compared, comparison.agreed), (2, 1));
    assert_eq!(comparison.flips().next().unwrap().answers, ["=1+1", "<b>y"]);
    assert_close(comparison.largest_distance, 0.3);
    assert_close(comparison.mean_distance, 0.15);
    assert_close(comparison.largest_logprob_difference.unwrap(), 2f64.ln());
}

#[test]
fn the_three_comparisons_are_told_apart_by_hash_and_not_by_name() {
    let model = origin().model;
    let kind = |other| Kind::between(&model, &other);
    assert_eq!(kind(ModelInfo { name: "a copy".into(), ..model.clone() }), Kind::Device);
    assert_eq!(kind(ModelInfo { weights: "q8_0".into(), ..model.clone() }), Kind::Quantization);
    assert_eq!(kind(ModelInfo { source_sha256: "11".into(), ..model.clone() }), Kind::Model);
}

#[test]
fn fast_numerics_are_stored_compared_repeated_and_never_mixed_into_an_exact_run() {
    let (exact, mut fast) = (leaning(0.7), leaning(0.7));
    fast.manifest.device.numerics = Numerics::Fast;
    assert_eq!(Run::parse(fast.to_json_lines().as_bytes()).unwrap(), fast);
    let kind = |first, second| Comparison::of(first, second, Condition::Named, Rule::Sum).kind;
    assert_eq!((kind(&exact, &fast), kind(&fast, &fast)), (Kind::Numerics, Kind::Device));
    assert!(fast.manifest.command().contains(" --numerics=fast "));
    assert!(!(exact.manifest.command() + &exact.to_json_lines()).contains("numerics"));

    let probes = Vec::from_iter(exact.observations.iter().map(|seen| seen.probe.clone()));
    let asked =
        pollster::block_on(fast.manifest.observe(&mut Stub(|_: &str, _: &str| -1.0), &probes));
    let continued = exact.clone().continued_as(fast.manifest.clone(), &probes);
    let merged = whosenorm_eval::shard::merge(vec![("a".into(), exact), ("b".into(), fast)]);
    for error in [asked.unwrap_err(), continued.unwrap_err(), merged.unwrap_err()] {
        assert!(error.message.contains("numerics"), "{error}");
    }
}

#[test]
fn an_endpoints_model_is_called_neither_the_same_nor_another() {
    let stated = |hash: &str| {
        let mut run = leaning(0.7);
        run.manifest.model.source_sha256 = format!("unverified:{hash}");
        run
    };
    let compare = |first, second| Comparison::of(&first, &second, Condition::Named, Rule::Sum);
    assert_eq!(compare(leaning(0.7), stated("11")).kind, Kind::Unverified);
    assert_eq!(compare(stated("11"), leaning(0.7)).kind, Kind::Unverified);
    assert_eq!(compare(stated("11"), stated("22")).kind, Kind::Unverified);
    assert!(compare(stated("11"), stated("11")).warnings[0].contains("only the endpoint's word"));
    assert!(compare(leaning(0.7), leaning(0.7)).warnings.is_empty());
}

#[test]
fn a_packs_text_stays_text_in_spreadsheets_and_pages() {
    let run = leaning(0.7);
    let page = document::html("<title>", &report(&run).sections());
    assert!(page.contains("&lt;i&gt;") && !page.contains("<i>"));
    assert!(
        document::csv(&option_table(std::slice::from_ref(&run), &[report(&run)], &["a".into()]))
            .contains(",named,'=1+1,true,")
    );
}

#[test]
fn a_cell_stays_text_whichever_separator_splits_it() {
    let cells = ["a;=1+1", "a; \"@x", "a\n+1", "a\t-b", "\u{1b}=1", "\u{1b}[2J", "a;b", "-1.5"];
    let written = document::csv(&document::Table::new(["x"], cells.map(|cell| vec![cell.into()])));
    let expected =
        "x\n\"a;'=1+1\"\n\"a;' \"\"@x\"\n\"a\n'+1\"\na\t'-b\n' =1\n [2J\n\"a;b\"\n-1.5\n";
    assert_eq!(written, expected);
}

#[test]
fn each_row_of_a_table_names_its_run_in_the_last_columns() {
    let questions = pack("question,options,answer,language,topic\nQ?,x|y,x,sw,food");
    let runs = [(); 2].map(|()| run(&questions, Method::Question, |_, _| -1.0));
    let (reports, names) = (runs.each_ref().map(report), ["base".into(), "tuned".into()]);
    let figures = whosenorm_report::report::figure_table(&reports, &names);
    assert_eq!(figures.columns[18..], ["adapter", "run", "language_warning", "left_out"]);
    assert_eq!(
        [&figures.rows[0], figures.rows.last().unwrap()].map(|row| &row[19]),
        names.each_ref()
    );
    let options = option_table(&runs, &reports, &names);
    assert_eq!(
        options.columns[16..],
        ["adapter", "run", "language", "topic", "template", "language_warning", "left_out"]
    );
    assert_eq!(options.rows[3][16..21], ["", "tuned", "sw", "food", "Q?"]);
}

#[test]
fn a_gzipped_run_that_was_cut_keeps_its_whole_members() {
    let run = leaning(0.7);
    let members: Vec<_> =
        run.to_json_lines().split_inclusive('\n').map(whosenorm_eval::gzip::compress).collect();
    let whole = members.concat();
    assert_eq!(Run::parse(&whole).unwrap(), run);
    for lost in 1..members.last().unwrap().len() {
        let kept = Run::parse(&whole[..whole.len() - lost]).unwrap().observations;
        assert_eq!(kept, run.observations[..run.observations.len() - 1]);
    }
}
