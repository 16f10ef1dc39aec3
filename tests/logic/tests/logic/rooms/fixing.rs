//! The step in which a room suggests how to change the model.

use whosenorm_ask::change::Scoreboard;
use whosenorm_rooms::room::Suggestion;

use super::*;

fn fixing(school: bool) -> Kept {
    let mut lesson = lesson();
    lesson.insert(0, vec![Step { title: "Fix".into(), fix: true, ..Step::default() }]).unwrap();
    Kept::with_lesson(Lesson::read(lesson.to_file().unwrap().as_bytes()).unwrap(), school, 2)
}

impl Kept {
    fn suggest(&mut self, nonce: u32, suggestion: Suggestion) -> Result<()> {
        self.keep(self.room.seat(1, SeatCommand::Suggest { nonce, suggestion }))
    }
}

#[test]
fn a_suggestion_is_public_only_while_it_is_approved_and_declining_erases_it() {
    let (mut kept, sent) = (fixing(false), Suggestion::Sentence("We eat\nakara.".into()));
    assert_eq!(kept.room.stage().scene, Scene::Fix);
    (0..2).for_each(|_| kept.suggest(7, sent.clone()).unwrap());
    assert!(kept.room.submissions().len() == 1 && !kept.public(2).contains("akara"));
    assert!(kept.room.host(Host::VoteOn(0), 1).is_err());
    kept.host([Host::Approve(0)]);
    assert_eq!(
        kept.room.projector_view().suggestions,
        [Suggestion::Sentence("We eat akara.".into())]
    );
    kept.host([Host::Decline(0)]);
    assert!(
        !format!("{:?}{}", kept.stored, kept.public(1)).contains("akara")
            && kept.room.host(Host::Approve(0), 1).is_err()
    );
}

#[test]
fn a_suggestion_that_cannot_be_used_is_refused_with_its_cause() {
    let mut kept = fixing(true);
    for (sent, cause) in [
        (Suggestion::Prompt(" ".into()), "Write something"),
        (Suggestion::Prompt("a".repeat(501)), "500 characters"),
        (Suggestion::Sentence("Akara".into()), "one word"),
        (Suggestion::Prompt("I am a Catholic.".into()), "School mode"),
    ] {
        assert!(kept.suggest(0, sent).unwrap_err().message.contains(cause), "{cause}");
    }
    let accepted =
        (0..20).filter(|&nonce| kept.suggest(nonce, Suggestion::Prompt("I fish.".into())).is_ok());
    assert_eq!(accepted.count(), 10);
    kept.host([Host::GoTo(StepId::Lesson(4))]);
    assert!(
        kept.suggest(99, Suggestion::Prompt("Late.".into()))
            .unwrap_err()
            .message
            .contains("no suggestions now")
    );
    kept.submit(1, 100, "We eat ___.").unwrap();
}

#[test]
fn the_scoreboard_is_stored_and_shown_only_in_its_step() {
    let (mut kept, board) =
        (fixing(false), Scoreboard { community: "Yoruba".into(), outcomes: Vec::new() });
    kept.host([Host::ShowScoreboard(Some(board.clone().into()))]);
    let restored: Room =
        kept.stored.values().map(|json| serde_json::from_str(json).unwrap()).collect();
    assert_eq!(restored.projector_view().scoreboard, Some(board));
    kept.press();
    assert_eq!(kept.room.projector_view().scoreboard, None);
}
