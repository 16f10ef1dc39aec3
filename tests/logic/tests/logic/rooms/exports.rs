use super::*;

#[test]
fn exports_keep_every_round_place_and_order_that_the_wall_showed_and_nothing_else() {
    let mut kept = Kept::new(false, 2);
    kept.answer();
    kept.votes(&[0, 1]);
    kept.host(SHOW);
    assert_eq!(kept.exported(&["model_share"]), [""; 3], "the model is not revealed yet");
    kept.votes(&[2, 2]);
    (0..3).for_each(|_| kept.press());
    kept.host([Host::GoTo(StepId::Lesson(1))]);
    kept.answer();
    kept.host([
        Host::Reveal(Reveal::Model),
        Host::Reveal(Reveal::Nothing),
        Host::Reveal(Reveal::Model),
    ]);
    kept.press();
    let (high, low) = ("0.999727", "0.000136");
    let expected = [
        "Dinner|We ate ___.|1|rice|1|".to_owned(),
        "Dinner|We ate ___.|1|ugali|1|".into(),
        "Dinner|We ate ___.|1|soup|0|".into(),
        format!("Dinner|We ate ___.|2|rice|0|{high}"),
        format!("Dinner|We ate ___.|2|ugali|0|{low}"),
        format!("Dinner|We ate ___.|2|soup|2|{low}"),
        format!("Dinner|I live in Kenya. We ate ___.||rice||{low}"),
        format!("Dinner|I live in Kenya. We ate ___.||ugali||{high}"),
        format!("Dinner|I live in Kenya. We ate ___.||soup||{low}"),
        format!("Dinner|I live in Kenya. We ate ___.||rice||{high}"),
        format!("Dinner|I live in Kenya. We ate ___.||ugali||{low}"),
        format!("Dinner|I live in Kenya. We ate ___.||soup||{low}"),
        format!("Dinner|I live in Kenya. We ate ___.||ugali||{high}"),
        format!("Dinner|I live in Kenya. We ate ___.||soup||{low}"),
        format!("Dinner|I live in Kenya. We ate ___.||rice||{low}"),
    ];
    assert_eq!(
        kept.exported(&["step", "question", "round", "option", "votes", "model_share"]),
        expected
    );
    assert_eq!(kept.exported(&["note"]).iter().filter(|note| note.contains("order")).count(), 6);
    let report = kept.room.export(Download::Report).unwrap();
    assert!(
        report.contains("2 (100%)")
            && report.contains("&gt;99%")
            && report.matches("<h2").count() == 6
    );
    let header = kept.room.export(Download::Totals).unwrap();
    assert!(header.starts_with(
        "\u{feff}question,option,votes,model_share,people_share,model,people_source,"
    ));
}

#[test]
fn the_first_format_of_stored_facts_still_opens_and_exports() {
    let facts = include_str!("../../../../fixtures/room-facts-1.jsonl").lines().rev();
    let kept = Kept {
        room: facts.map(|line| serde_json::from_str(line).unwrap()).collect(),
        stored: BTreeMap::new(),
    };
    let tally = kept.room.tally();
    assert_eq!(
        (kept.totals(), tally.seated, kept.room.submissions().len()),
        (Some(Totals::Counts(vec![1, 2])), 1, 1)
    );
    assert_eq!((tally.devices, kept.asked().model.unwrap().shares.len()), ((1, 1, 0.0), 2));
    assert_eq!(kept.exported(&["option", "votes"]), ["tea|1", "milk|2"]);
}
