use super::*;

#[test]
fn a_vote_counts_once_and_only_in_its_own_round() {
    let mut kept = Kept::new(false, 4);
    kept.host([Host::OpenVoting, Host::OpenVoting]);
    let round = kept.round();
    for (seat, option) in [(1, Some(0)), (1, Some(0)), (2, Some(0)), (2, Some(1)), (3, None)] {
        kept.vote(seat, round, option).unwrap();
    }
    assert!(kept.vote(3, round, Some(3)).is_err() && kept.vote(5, round, Some(0)).is_err());
    kept.host([Host::CloseVoting]);
    kept.vote(4, round, Some(2)).expect("an outage held it up, and nothing is revealed yet");
    kept.host(SHOW);
    assert_eq!((kept.totals(), kept.room.tally().voted), (counts([1, 1, 1]), 4));
    assert!(kept.vote(1, round, Some(0)).is_ok(), "it was counted, so its sender is told so");
    assert!(kept.vote(3, round, Some(0)).is_err());

    kept.host([Host::OpenVoting]);
    assert!(kept.vote(3, round, Some(0)).is_err(), "a late ballot stays out of the next round");
    kept.host(SHOW);
    assert_eq!((kept.totals(), kept.round()), (counts([0, 0, 0]), 0));
}

#[test]
fn in_school_mode_nobody_gets_totals_under_five_votes() {
    let mut kept = Kept::new(true, 6);
    for (voters, totals, exported) in [(4, Some(Totals::TooFew), ""), (5, counts([5, 0, 0]), "5")] {
        let before = kept.exported(&["votes"]);
        kept.host([Host::OpenVoting]);
        (1..=6)
            .for_each(|seat| kept.vote(seat, kept.round(), (seat <= voters).then_some(0)).unwrap());
        assert_eq!(kept.exported(&["votes"]), before, "an open vote has no totals");
        kept.host(SHOW);
        assert_eq!((kept.totals(), &*kept.exported(&["votes"])[before.len()]), (totals, exported));
    }
    kept.host([Host::Remove(1)]);
    assert_eq!(kept.totals(), counts([5, 0, 0]), "a change would show how that seat voted");
}

#[test]
fn hands_give_no_single_vote_away_and_the_wall_says_when_votes_are_left_out() {
    let hands = |count| {
        [
            Host::Reveal(Reveal::Nothing),
            Host::CountHands { option: 1, count },
            Host::Reveal(Reveal::Room),
        ]
    };
    for (voters, shown) in [(4, [0, 9, 0]), (5, [5, 9, 0])] {
        let mut kept = Kept::new(true, voters);
        kept.votes(&vec![0; voters as usize]);
        kept.host(hands(4).into_iter().chain(hands(9)));
        assert_eq!((kept.totals(), kept.asked().withholds_votes), (counts(shown), voters < 5));
        assert_eq!(kept.exported(&["note"]).last().unwrap().contains("hands alone"), voters < 5);
    }
}

#[test]
fn counts_of_hands_that_are_sent_together_all_stand() {
    let mut kept = Kept::new(false, 0);
    kept.host([(0, 1), (0, 12), (2, 7)].map(|(option, count)| Host::CountHands { option, count }));
    kept.press();
    assert_eq!(kept.totals(), counts([12, 0, 7]));
}

#[test]
fn votes_come_back_with_their_question_by_any_way() {
    let mut kept = Kept::new(false, 2);
    kept.votes(&[0, 1]);
    kept.host(SHOW);
    kept.host([place(1, false)]);
    assert_eq!(kept.totals(), None);
    kept.host([place(1, true)]);
    assert_eq!(kept.totals(), counts([1, 1, 0]));
    kept.host([TRY_IT, Host::GoTo(StepId::Lesson(0))]);
    assert_eq!(kept.totals(), counts([1, 1, 0]));
}

#[test]
fn a_locked_room_takes_nobody_new_and_a_removed_seat_counts_no_more() {
    let mut kept = Kept::new(false, 2);
    kept.host([Host::Lock(true)]);
    assert!(kept.room.join("late".into()).is_err());
    assert_eq!(
        kept.room.join("0".into()),
        Ok(None),
        "a seat that is taken stays open to its token"
    );
    kept.votes(&[0, 0]);
    let round = kept.round();
    kept.host([Host::CloseVoting, Host::Remove(2)]);
    assert!(kept.vote(2, round, Some(0)).is_err());
    kept.host(SHOW);
    assert_eq!(
        (kept.totals(), kept.room.tally().seated, kept.room.tally().voted),
        (counts([1, 0, 0]), 1, 1)
    );
}

#[test]
fn a_timer_runs_from_the_opening_and_the_host_can_change_it() {
    let mut lesson = lesson();
    lesson.steps[0].seconds = 20;
    let mut kept = Kept::with_lesson(lesson, false, 0);
    kept.host([Host::OpenVoting]);
    kept.keep(kept.room.host(Host::OpenVoting, 9)).unwrap();
    assert_eq!([20, 21].map(|now| kept.room.is_time_up(now)), [false, true]);
    kept.host([Host::SetTimer(Some(60))]);
    assert_eq!(kept.room.stage().closes_at, Some(61));
    kept.host([Host::CloseVoting]);
    assert!(!kept.room.is_time_up(99));
    kept.host([Host::SetTimer(Some(0)), Host::OpenVoting]);
    assert_eq!(kept.room.stage().closes_at, None);
}

#[test]
fn each_seat_learns_its_own_score_and_only_once_the_model_is_shown() {
    let mut kept = Kept::new(false, 3);
    let scores = |kept: &Kept| [1, 2, 3].map(|seat| kept.seat_view(seat).score);
    kept.answer();
    kept.votes(&[0, 1]);
    kept.host(SHOW);
    assert_eq!(scores(&kept), [(0, 0); 3]);
    kept.press();
    assert_eq!(scores(&kept), [(1, 1), (0, 1), (0, 0)]);
    kept.votes(&[0, 0]);
    kept.host([Host::Reveal(Reveal::Model), Host::GoTo(StepId::Lesson(1))]);
    kept.answer();
    kept.votes(&[0, 0, 0]);
    kept.host([Host::Reveal(Reveal::Model)]);
    assert_eq!(
        scores(&kept),
        [(1, 1), (0, 1), (0, 0)],
        "a second guess and a guess at no view count for nothing"
    );
}

#[test]
fn only_the_host_can_wake_every_seat() {
    let mut kept = Kept::new(false, 1);
    let (id, _) = kept.room.unanswered().unwrap();
    kept.answer();
    kept.host([Host::Reveal(Reveal::Model)]);
    let before = kept.seat_view(1);
    let check = SeatCommand::Check {
        id,
        shares: vec![0.0, 1.0, 0.0],
        source_sha256: "00".into(),
        weights: "full".into(),
    };
    let facts = kept.room.seat(1, check).unwrap();
    assert!(!facts.iter().any(Fact::moves_stage));
    kept.keep(Ok(facts)).unwrap();
    assert_eq!((kept.seat_view(1), kept.room.tally().devices.1), (before, 1));
}
