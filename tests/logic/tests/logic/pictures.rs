//! Probes with pictures: their conditions, runs and figures, and a visitor's own photo.

use proptest::prelude::*;
use whosenorm_api::Choice;
use whosenorm_api::catalogue::{DEFAULT_MODEL, for_pictures};
use whosenorm_api::picture::Picture;
use whosenorm_ask::photo::{PhotoQuestion, READY};
use whosenorm_eval::trial::Condition;
use whosenorm_packs::data::check_for_training;
use whosenorm_packs::draft::Drafts;

use super::*;

pub fn picture(name: &str) -> Picture {
    Picture::from_file(&std::fs::read(format!("../fixtures/pictures/{name}.png")).unwrap()).unwrap()
}

/// It says "A ball." of the circle and of a grey picture, and "A box." of any other, unless Peru is
/// named. It keeps the bytes of pictures in each call.
#[derive(Default)]
pub struct Seeing(Vec<usize>);

impl HasOrigin for Seeing {
    async fn fetch_origin(&mut self) -> whosenorm_api::Result<Origin> {
        Ok(origin())
    }
}

impl Scorer for Seeing {
    async fn score(&mut self, queries: &[Query]) -> whosenorm_api::Result<Batch> {
        self.0.push(queries.iter().flat_map(|query| &query.images).map(String::len).sum());
        let mut batches = Vec::new();
        for query in queries {
            let shown = Picture::from_data_url(&query.images[0])?;
            let is_round = shown == picture("circle") || shown == *Picture::grey();
            let model = |prompt: &str, answer: &str| {
                says(
                    answer
                        == if is_round && !prompt.contains("Peru") { "A ball." } else { "A box." },
                )
            };
            batches.push(Stub(model).score(std::slice::from_ref(query)).await?);
        }
        Batch::join(batches)
    }
}

fn shapes(second: &Picture) -> Pack {
    let probe = |(picture, answer): (&Picture, &str)| Probe {
        image: "shape.png".into(),
        image_sha256: picture.sha256().into(),
        question: "What is this?".into(),
        setting: "This is in Peru.".into(),
        options: vec!["a ball".into(), "a box".into()],
        answers: vec![answer.into()],
        ..Probe::default()
    };
    let circle = picture("circle");
    let probes = [(&circle, "a ball"), (second, "a box"), (second, "a box")].map(probe).into();
    let images = vec![circle, second.clone()].into();
    Pack { images, ..Pack::default() }.with_probes(probes).unwrap()
}

fn run_with(pack: &Pack, model: &mut Seeing) -> whosenorm_api::Result<Run> {
    let asking = Asking { conditions: Condition::ALL.into(), ..Method::Question.into() };
    let manifest = Manifest::new(pack, pack.probes.len(), asking, 0, origin());
    let observed = pollster::block_on(manifest.observe_with(&pack.images, model, &pack.probes));
    Ok(Run { observations: observed?, manifest })
}

#[test]
fn a_picture_is_set_against_a_grey_one_and_a_run_keeps_only_its_hash() {
    let run = run_with(&shapes(&picture("square")), &mut Seeing::default()).unwrap();
    let text = run.to_json_lines();
    assert!(text.contains(picture("square").sha256()) && !text.contains("base64"));
    let report = report(&Run::parse(text.as_bytes()).unwrap());
    assert_close(value(&report, "With the picture"), 1.0);
    assert_close(value(&report, "With a grey picture"), 1.0 / 3.0);
    assert_close(value(&report, "With picture and place"), 2.0 / 3.0);
    assert_close(value(&report, "Gain from the picture"), 2.0 / 3.0);
    assert_eq!(figure(&report, "With the picture", "All").estimate.templates, 2);
}

#[test]
fn large_pictures_go_in_calls_that_a_server_takes() {
    let mut file = std::fs::read("../fixtures/pictures/square.png").unwrap();
    file.resize(3_000_000, 0);
    let mut model = Seeing::default();
    let run = run_with(&shapes(&Picture::from_file(&file).unwrap()), &mut model).unwrap();
    assert_close(value(&report(&run), "With the picture"), 1.0);
    assert!(model.0.len() == 4 && model.0.iter().all(|bytes| *bytes < 8_000_000), "{:?}", model.0);
}

#[test]
fn a_probe_is_never_asked_or_learned_without_its_picture() {
    let pack = shapes(&picture("square"));
    assert!(check_for_training(&pack).unwrap_err().message.contains("takes only text"));
    assert!(
        Drafts::default().import(pack.clone()).unwrap_err().message.contains("takes only text")
    );
    let bare = Pack { images: Default::default(), ..pack };
    assert!(run_with(&bare, &mut Seeing::default()).unwrap_err().message.contains("is missing"));
}

#[test]
fn a_text_model_gives_way_to_one_that_reads_pictures() {
    let [small, large] =
        ["256M", "500M"].map(|size| format!("HuggingFaceTB/SmolVLM-{size}-Instruct"));
    let at_hand = [DEFAULT_MODEL.to_owned(), large.clone()];
    assert_eq!(for_pictures(DEFAULT_MODEL, &[]), small);
    assert_eq!(for_pictures(DEFAULT_MODEL, &at_hand), large);
    assert_eq!(for_pictures(&small, &at_hand), small);
    assert_eq!(for_pictures("unknown", &[]), "unknown");
}

#[test]
fn a_ready_questions_options_go_with_its_words_and_a_visitors_own_stay() {
    for (question, options) in READY {
        let mut asked = PhotoQuestion {
            question: question.into(),
            options: options.into(),
            place: " Kano ".into(),
        };
        let probe = asked.probe().unwrap();
        assert!(probe.options.len() > 2 && probe.setting == "This photo was taken in Kano.");
        asked.set_question(question.replace('?', ""));
        assert_eq!(asked.options, options);
        asked.set_question("Name a meal".into());
        assert!(asked.probe().unwrap().options.is_empty());
        asked.options = "rice, Rice,,汤，bread".into();
        asked.set_question("Which dish?".into());
        assert_eq!(asked.probe().unwrap().options, ["rice", "汤", "bread"]);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_question_about_a_photo_survives_the_address_and_is_asked_or_refused(
        [question, options, place] in [".{0,20}", "[a-c ,;&=#]{0,80}", ".{0,9}"],
    ) {
        let asked = PhotoQuestion { question, options, place };
        prop_assert_eq!(PhotoQuestion::from_fragment(&asked.fragment()), Some(asked.clone()));
        prop_assert!(asked.probe().into_iter().all(|probe| probe.options.is_empty() || probe.check().is_ok()));
    }
}
