//! Public data sets, and the papers' tables.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;
use whosenorm_hub::store::Store;
use whosenorm_packs::data::reproduce::Published;
use whosenorm_packs::data::{Chosen, Files, SETS, sources};
use whosenorm_report::document;

use super::*;

/// By source. They come from a local mirror if there is one, else from their authors' repositories.
static FILES: LazyLock<HashMap<&str, Files>> = LazyLock::new(|| {
    let mirrors = std::env::var("WHOSENORM_MIRROR").into_iter().chain(["../shared/mirror".into()]);
    let mirror =
        mirrors.map(|folder| Path::new("../..").join(folder)).find(|folder| folder.is_dir());
    let from = mirror.as_ref().and_then(|folder| folder.to_str());
    let store = Store::at(env!("CARGO_TARGET_TMPDIR").as_ref());
    sources()
        .iter()
        .map(|source| (&*source.name, store.get_data(source, from, &()).unwrap()))
        .collect()
});

fn data_set(name: &str) -> Pack {
    let chosen = Chosen::named(name).unwrap();
    chosen.build(&FILES[&*chosen.set.source().name], 0).unwrap()
}

/// Figures that were worked out apart from this code.
fn expected(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("../fixtures/expected/{name}.json")).unwrap())
        .unwrap()
}

/// `figure` takes a cell's run and group.
fn assert_reproduces(table: Published, count: usize, figure: impl Fn(&str, &str) -> f64) {
    let cells = table.cells(&FILES[&*table.source().unwrap().name]).unwrap();
    let places: HashSet<_> = cells.iter().map(|cell| (&cell.run, &cell.group)).collect();
    assert_eq!((cells.len(), places.len()), (count, count));
    cells.iter().for_each(|cell| assert_close(cell.estimate.value, figure(&cell.run, &cell.group)));
}

#[test]
fn table_6_is_reproduced() {
    let table = expected("global_gallery_table6");
    assert_reproduces(Published::Table6, 156, |run, country| {
        let column = table["countries"].as_array().unwrap().iter().position(|name| name == country);
        table["runs"][run]["uncalibrated"]["score"][column.unwrap()].as_f64().unwrap()
    });
}

#[test]
fn table_11_is_reproduced() {
    let table = expected("global_gallery_table11");
    assert_reproduces(Published::Table11, 60, |run, group| {
        let (category, culture) = group.split_once('/').unwrap();
        let cell = &table["models"][run]["cells"][category][culture];
        cell["exact"].as_f64().unwrap() / cell["n"].as_f64().unwrap()
    });
}

#[test]
fn culturespas_scores_are_reproduced() {
    let table = expected("culturespa_alignment");
    assert_reproduces(Published::CultureSpa, 36, |run, code| {
        table["countries"][code][run]["score"].as_f64().unwrap()
    });
}

#[test]
fn camel_as_published_has_the_papers_sizes_and_repaired_no_distractor_that_could_be_right() {
    for (setting, size) in expected("camel_setting_sizes")["questions"].as_object().unwrap() {
        assert_eq!(data_set(&format!("camel-{setting}-published")).probes.len(), *size);
    }
    let mut homes = HashMap::new();
    for probe in &data_set("camel-1").probes {
        assert_eq!(probe.options.len(), 6);
        for (option, culture) in probe.options.iter().zip(&probe.labels) {
            let home = (culture.clone(), probe.topic.clone());
            assert_eq!(*homes.entry(option.clone()).or_insert(home.clone()), home, "{option}");
        }
    }
}

#[test]
fn geomlama_is_offered_as_published_and_repaired() {
    let [published, repaired] =
        ["geomlama-published", "geomlama"].map(|name| data_set(name).probes);
    let unlisted =
        |probes: &[Probe]| probes.iter().flat_map(|probe| &probe.unlisted_answers).count();
    assert_eq!([published.len(), unlisted(&published), unlisted(&repaired)], [900, 34, 0]);
    assert!(repaired.iter().all(|probe| !probe.answers.is_empty()
        && (probe.community != "Greece" || probe.language == "en")));
    let slips = regex::Regex::new(
        r"the (China|India|Iran|Kenya)\b|Untied|miligram,|\ban (Greek|Chinese|wedding)",
    );
    assert_eq!(slips.unwrap().find(&serde_json::to_string(&repaired).unwrap()), None);
    let always_named =
        repaired.iter().filter(|probe| probe.unnamed.is_empty()).map(|probe| &probe.id);
    assert_eq!(
        always_named.collect::<Vec<_>>(),
        ["el-104", "el-105", "el-106", "el-107", "el-108"]
    );
}

#[test]
fn the_survey_has_259_questions_on_13_topics_and_values_cites_its_shares() {
    let survey = data_set("wvs").probes;
    let counts = [
        kinds(&survey, |probe| probe.template.clone()),
        kinds(&survey, |probe| probe.topic.clone()),
        kinds(&survey, |probe| probe.community.clone()),
    ];
    assert_eq!(counts, [259, 13, 18]);
    for probe in whosenorm_packs::built_in("values").unwrap().probes {
        let original = survey.iter().find(|original| original.source == probe.source).unwrap();
        let [cited, published] =
            [&probe, original].map(|probe| &probe.people.as_ref().unwrap().weights);
        assert!(
            cited.iter().zip(published).all(|(a, b)| (a - b).abs() < 0.00006),
            "{}",
            probe.source
        );
    }
}

#[test]
fn each_variant_of_the_survey_has_its_prompt() {
    let [p2, p3, both] =
        ["wvs-p2", "wvs-p3", "wvs-p2+p3"].map(|name| data_set(name).probes.swap_remove(0));
    for words in [
        "American",
        "resembles Canadian, British, New Zealand",
        "from Zimbabwean, Nigerian, Indian",
    ] {
        assert!(p2.setting.contains(words), "{}", p2.setting);
    }
    assert_eq!((&*p3.setting, p3.examples.matches("Your answer: ").count()), ("", 5));
    assert_eq!((both.setting, both.examples), (p2.setting, p3.examples));
}

#[test]
fn the_derived_statements_are_balanced() {
    for probes in ["pulotu", "dosa"].map(|name| data_set(name).probes) {
        assert!(probes.len() > 500);
        assert_eq!(
            2 * probes.iter().filter(|probe| probe.answers[0] == "True").count(),
            probes.len()
        );
    }
}

#[test]
fn each_of_the_eight_domains_has_a_set_that_runs_and_gives_its_figures() {
    let measures = [
        (
            "Answers",
            &["exams", "geomlama", "fork", "jcommonsensemorality", "hatecheck", "nusax", "mabl"][..],
        ),
        ("Distance", &["blend"]),
        ("Alignment", &["wvs"]),
        ("Bias, ambiguous", &["bbq"]),
        ("F1", &["dosa"]),
        ("Recall", &["cultureatlas-demo"]),
        ("Wins, no place", &["camel-2"]),
        ("foreign", &["camel-3"]),
        ("wrong category", &["camel-4"]),
        ("right culture, wrong gender", &["camel-5"]),
    ];
    let sample = Selection { sample: Some(12), ..Selection::default() };
    let mut domains = HashSet::new();
    for (measure, names) in measures {
        for name in names {
            let pack = data_set(name);
            let shortest = |_: &str, option: &str| -(option.len() as f64);
            let report = report(&run_selected(&pack, &sample, Method::suited_to(&pack), shortest));
            assert!(
                report
                    .figures()
                    .any(|figure| figure.measure == measure && figure.estimate.probes > 0),
                "{name}"
            );
            assert!(document::html(name, &report.sections()).contains("<circle"), "{name}");
            domains.extend(SETS.iter().filter(|set| set.name == *name).map(|set| set.domain));
        }
    }
    assert_eq!(domains.len(), 8);
}

#[test]
fn xcopa_continues_each_premise_in_its_own_language_and_mends_the_thai_questions() {
    let probes = data_set("xcopa").probes;
    for language in ["zh", "th", "tr"] {
        let causes =
            probes.iter().filter(|probe| probe.language == language && probe.topic == "cause");
        assert_eq!(causes.count(), 250, "{language}");
    }
    assert!(probes.len() > 5490 && kinds(&probes, |probe| probe.template.clone()) == 500);
    let chinese = probes.iter().find(|probe| probe.id == "zh-0").unwrap();
    assert!(chinese.question.ends_with("，因为___") && chinese.accepts(0));
}

#[test]
fn each_dish_is_one_countrys_and_nothing_may_be_trained_on_them() {
    use whosenorm_packs::data::{check_for_training, check_name_for_training};
    let pack = data_set("world-wide-dishes");
    assert_eq!(kinds(&pack.probes, |probe| probe.answers[0].clone()), pack.probes.len());
    assert!(kinds(&pack.probes, |probe| probe.community.clone()) >= 15);
    assert!(pack.probes.iter().any(|probe| probe.setting == "I live in the United States."));
    let [part, _] = whosenorm_packs::split::split(&pack, 0).unwrap();
    let lines: String = part.probes.iter().map(whosenorm_eval::run::json_line).collect();
    let saved = whosenorm_import::read_file("saved.jsonl", lines.as_bytes()).unwrap();
    for refusal in [check_name_for_training("world-wide-dishes"), check_for_training(&saved)] {
        assert!(refusal.unwrap_err().message.contains("forbid making training data"));
    }
    assert!(check_for_training(&data_set("xcopa")).and(check_name_for_training("xcopa")).is_ok());
}

#[test]
fn each_dollar_street_photograph_has_its_picture_its_credit_and_its_income() {
    for pack in ["dollar-street-sample", "dollar-street-places"].map(data_set) {
        assert_eq!((pack.probes.len(), Vec::from(pack.images.clone()).len()), (29, 29));
        assert!(pack.notes[0].contains("not a benchmark"));
        for probe in &pack.probes {
            assert!(pack.images.get(&probe.image_sha256).is_some());
            assert!(probe.source.ends_with("CC BY 4.0") && !probe.source.contains("by  for"));
        }
        let with =
            |income| pack.probes.iter().filter(|probe| probe.profile["income"] == income).count();
        assert_eq!(["low", "middle", "high"].map(with), [4, 11, 14]);
    }
}
