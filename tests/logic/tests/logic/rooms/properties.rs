use proptest::prelude::*;
use whosenorm_api::Choice as _;
use whosenorm_rooms::tries::Try;

use super::*;

proptest! {
    #![proptest_config(seeded(256))]

    /// Each action is a kind, a seat and a number.
    #[test]
    fn whatever_happens_totals_are_each_seats_last_vote_and_exports_and_storage_keep_them(
        actions in prop::collection::vec((0..15u8, 1..5u32, 0..9usize), 0..60),
    ) {
        let (mut kept, mut votes, mut round) = (Kept::new(false, 4), BTreeMap::new(), 0);
        let (mut rounds, mut walls) = (BTreeMap::new(), Vec::new());
        for (kind, seat, number) in actions {
            let topic = |room: &Room| (room.host_view().step, room.host_view().choice.variant, room.host_view().choice.unnamed);
            let command = match kind {
                0 | 1 => Host::OpenVoting,
                2 => Host::CloseVoting,
                3 => Host::Reveal([Reveal::Nothing, Reveal::Room, Reveal::Model][number % 3]),
                4 => Host::Vary(Choice { variant: number % 2, order: number, unnamed: number > 5, lettered: false }),
                5 => Host::GoTo(StepId::Lesson(number % 5)),
                6 | 7 => kept.room.next().unwrap_or(Host::Invite),
                8 => kept.room.back().unwrap_or(Host::Finish),
                _ => {
                    if kept.vote(seat, round, Some(number)).is_ok() {
                        votes.insert((round, seat), number);
                    }
                    continue;
                }
            };
            // Sent twice, as after a lost acknowledgement.
            let _ = kept.keep(kept.room.host(command.clone(), 1));
            let once = kept.room.clone();
            let _ = kept.keep(kept.room.host(command, 1));
            prop_assert!(kept.room == once);
            if kept.round() > 0 {
                round = kept.round();
                rounds.insert(topic(&kept.room), round);
                prop_assert_eq!(kept.totals(), None);
            }
            if let Some(Totals::Counts(counts)) = kept.totals() {
                let shown = rounds[&topic(&kept.room)];
                let cast = |option| votes.iter().filter(|((round, _), vote)| (*round, **vote) == (shown, option)).count() as u32;
                prop_assert_eq!(&counts, &(0..counts.len()).map(cast).collect::<Vec<_>>());
                walls.push((shown, counts.iter().sum::<u32>()));
            }
        }
        let exported: u32 = kept.exported(&["votes"]).iter().flat_map(|count| count.parse::<u32>()).sum();
        prop_assert_eq!(exported, BTreeMap::from_iter(walls).values().sum::<u32>());
        prop_assert!(kept.stored.values().map(|fact| serde_json::from_str(fact).unwrap()).collect::<Room>() == kept.room);
    }

    /// Each action is a kind, a seat and a number.
    #[test]
    fn whatever_happens_a_school_sees_only_approved_probes_and_totals_of_five_or_more(
        actions in prop::collection::vec((0..17u8, 1..8u32, 0..3usize), 0..80),
    ) {
        let (mut kept, mut approved) = (Kept::new(true, 7), [false; 3]);
        kept.host([TRY_IT]);
        (0..3).for_each(|number| kept.submit(1, number, &format!("SECRET{number} ___")).unwrap());
        for (kind, seat, number) in actions {
            let command = match kind {
                0 => Host::Approve(number),
                1 => Host::VoteOn(number),
                2 => Host::Decline(number),
                3 => Host::GoTo(StepId::Proposal(number)),
                4 => Host::Remove(seat),
                5 | 6 => kept.room.next().unwrap_or(TRY_IT),
                _ => {
                    let _ = kept.vote(seat, kept.round(), Some(number));
                    continue;
                }
            };
            if kept.keep(kept.room.host(command, 1)).is_ok() && kind < 3 {
                approved[number] = kind < 2;
            }
            let exports = Download::ALL.iter().flat_map(|&download| kept.room.export(download));
            let public: String = exports.chain([kept.public(2)]).collect();
            for (number, is_approved) in approved.into_iter().enumerate() {
                let words = format!("SECRET{number}");
                prop_assert_eq!(public.contains(&words), is_approved);
            }
            if let Some(Totals::Counts(counts)) = kept.totals() {
                prop_assert!((5..=7).contains(&counts.iter().sum::<u32>()));
            }
        }
    }

    #[test]
    fn any_try_is_admitted_or_refused_and_stores_nothing(sentence in "\\PC{0,20}(___)?\\PC{0,2}", place in "\\PC{0,6}") {
        let mut kept = Kept::new(true, 1);
        kept.host([TRY_IT]);
        let outcome = kept.room.seat(1, SeatCommand::Try(Try { sentence, places: [place, String::new()] }));
        prop_assert!(outcome.map_or_else(|refusal| !refusal.message.is_empty(), |facts| facts.is_empty()));
    }
}
