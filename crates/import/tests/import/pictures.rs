//! Probes that name pictures.

use proptest::prelude::*;
use whosenorm_api::digest::sha256;
use whosenorm_api::picture::Picture;
use whosenorm_import::{File, read_with};

use super::*;

fn picture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/pictures/{name}")).unwrap()
}

fn table(images: &[&str]) -> Vec<u8> {
    let rows = images.iter().map(|image| format!("What is this?,a ball,a box,\"{image}\"\n"));
    format!("question,A,B,Image\n{}", rows.collect::<String>()).into()
}

fn folder(files: impl IntoIterator<Item = (&'static str, Vec<u8>)>) -> Result<Pack> {
    let files: Vec<File> = files.into_iter().map(|(name, bytes)| (name.into(), bytes)).collect();
    read("folder", files, &Layout::default()).pack
}

fn hashes(pack: &Pack) -> Vec<&str> {
    pack.probes.iter().map(|probe| &*probe.image_sha256).collect()
}

#[test]
fn a_picture_is_found_however_its_name_was_written() {
    let (circle, square) = (picture("circle.png"), picture("square.png"));
    let as_data = Picture::from_file(&square).unwrap();
    let names = ["a/x.png", r".\b\x.png", "photos/CAFÉ.PNG", as_data.data_url()];
    let pack = folder([
        ("quiz/a/x.png", circle.clone()),
        ("quiz/b/x.png", square.clone()),
        ("cafe\u{301}.png", circle.clone()),
        ("unused.png", picture("palette.png")),
        ("quiz/questions.csv", table(&names)),
    ])
    .unwrap();
    assert_eq!(hashes(&pack), [&circle, &square, &circle, &square].map(sha256));
    assert_eq!((&*pack.probes[0].image, &*pack.probes[3].image), ("a/x.png", ""));
    assert_eq!((Vec::from(pack.images.clone()).len(), &pack.notes), (2, &Vec::new()));

    let saved = read_file("pack.json", &serde_json::to_vec(&pack).unwrap()).unwrap();
    assert_eq!((saved.probes, saved.images), (pack.probes, pack.images));
}

#[test]
fn a_missing_picture_is_never_replaced_by_another_of_its_name() {
    let names = ["kenya/bed.png", "peru/bed.png", "cup.png", "./cup.png", "CUP.png"];
    for (bed, found) in [("kenya/bed.png", &names[..1]), ("bed.png", &[])] {
        let files = [
            (bed, picture("circle.png")),
            ("cup.png", picture("square.png")),
            ("questions.csv", table(&names)),
        ];
        let kept: Vec<String> =
            folder(files).unwrap().probes.into_iter().map(|probe| probe.image).collect();
        assert_eq!(kept, [found, &names[2..]].concat());
    }
}

#[test]
fn a_picture_that_cannot_be_used_leaves_its_probe_out_with_the_cause() {
    for (name, cause) in [
        ("absent.png", "“absent.png”: it is not beside the questions"),
        ("../good.png", "leaves the folder"),
        ("/etc/good.png", "leaves the folder"),
        (r"C:\good.png", "leaves the folder"),
        ("cut.png", "header is damaged"),
        ("phone.heic", "JPEG, PNG or WebP"),
        ("wide.png", "16384 pixels on a side"),
        ("data:;base64,%%", "base64 is damaged"),
    ] {
        let with = |names: &[&str]| {
            folder([
                ("good.png", picture("circle.png")),
                ("cut.png", picture("circle.png")[..14].into()),
                ("phone.heic", b"\0\0\0\x18ftypheic\0\0\0\0".into()),
                ("wide.png", picture("too-wide.png")),
                ("questions.csv", table(names)),
            ])
        };
        let pack = with(&["good.png", name, "good.png"]).unwrap();
        assert_eq!(pack.probes.len(), 2);
        assert_noted(&pack, cause);
        assert!(with(&[name]).unwrap_err().message.contains(cause), "{name}");
    }
    let refusal = folder([("alone.png", picture("circle.png"))]).unwrap_err();
    assert!(refusal.message.contains("only pictures"));
}

#[test]
fn an_address_or_a_description_is_no_picture_and_a_note_says_so() {
    let pack = pack(table(&["https://example.org/a.png", "a red ball", ""]));
    assert_eq!((pack.probes.len(), pack.has_pictures()), (3, false));
    assert_noted(&pack, "probes 1, 2 is not a picture's file name");
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_name_reaches_outside_the_folder(name in r"(\.\.|\.|/|\\|C:|é| |a){0,8}\.png") {
        let beside = |path: &str| {
            let is_inside = |part| matches!(part, std::path::Component::Normal(_) | std::path::Component::CurDir);
            assert!(Path::new(path).components().all(is_inside) && !path.contains('\\'), "{path}");
            Some(Ok(picture("circle.png")))
        };
        let files = vec![("questions.csv".into(), table(&[&name]))];
        if let Ok(pack) = read_with("questions.csv", files, &Layout::default(), &beside).pack {
            // An address names no picture.
            prop_assert_eq!(pack.images.get(&pack.probes[0].image_sha256).is_none(), name.contains("://"));
        }
    }
}
