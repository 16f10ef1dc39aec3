//! Fast numerics.

use std::cell::RefCell;

use whosenorm_api::origin::Numerics;
use whosenorm_api::progress::{Observer, Progress};
use whosenorm_engine::Options;

use super::*;

#[derive(Default)]
struct Notices(RefCell<Vec<String>>);

impl Observer for Notices {
    fn progress(&self, _: Progress) {}

    fn notice(&self, message: &str) {
        self.0.borrow_mut().push(message.into());
    }
}

fn load_fast(format: Format, backend: BackendChoice, notices: &Notices) -> Engine {
    let options = Options { numerics: Numerics::Fast, cache: false, ..backend.into() };
    block_on(Engine::load(&tiny("llama", format), options, notices)).unwrap()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn fast_scores_are_labelled_differ_from_exact_ones_and_ignore_their_neighbours() {
    let queries =
        ["We had", "They always had"].map(|text| query(Prompt::Plain(text.into()), &[" tea"]));
    for format in [Format::Q8_0, Format::Q4_0] {
        let notices = Notices::default();
        let mut engine = load_fast(format, BackendChoice::Cpu, &notices);
        let together = block_on(engine.score(&queries)).unwrap();
        assert!(
            together.origin.device.to_string().contains("fast") && notices.0.borrow().is_empty()
        );
        assert_ne!(together.outcomes, on_cpu(&tiny("llama", format), &queries));
        assert_eq!(block_on(engine.score(&queries[1..])).unwrap().outcomes, together.outcomes[1..]);
    }
}

#[test]
fn where_nothing_is_rounded_the_scores_are_called_exact_and_the_user_is_told() {
    for (format, backend) in [
        (Format::Bf16, BackendChoice::Cpu),
        (Format::Q8_0, BackendChoice::Gpu),
        (Format::Q8_0, BackendChoice::Reference),
    ] {
        let notices = Notices::default();
        let engine = load_fast(format, backend, &notices);
        assert_eq!(
            (engine.origin().device.numerics, notices.0.borrow().len()),
            (Numerics::Exact, 1)
        );
    }
}
