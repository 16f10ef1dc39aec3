//! Work that follows changing inputs. An outcome always comes with the inputs that made it.

use std::time::Duration;

use leptos::prelude::*;
use whosenorm_api::Result;

/// About the gap between two keystrokes.
pub const TYPING_PAUSE: Duration = Duration::from_millis(180);

pub struct Latest<I: Send + Sync + 'static, O: 'static> {
    input: Memo<Option<I>>,
    outcome: LocalResource<Option<(I, Result<O>)>>,
}

impl<I: Send + Sync, O> Clone for Latest<I, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Send + Sync, O> Copy for Latest<I, O> {}

impl<I: Clone + PartialEq + Send + Sync, O: Clone> Latest<I, O> {
    /// It works on one input at a time, once that has stood for `pause`. Those between are passed over.
    pub fn new<F: Future<Output = Result<O>> + 'static>(
        input: impl Fn() -> Option<I> + Send + Sync + 'static,
        pause: Duration,
        work: impl Fn(I) -> F + 'static,
    ) -> Self {
        let (input, steady) = (Memo::new(move |_| input()), RwSignal::new(None));
        Effect::new(move |earlier: Option<Option<TimeoutHandle>>| {
            earlier.flatten().iter().for_each(TimeoutHandle::clear);
            let input = input.get();
            set_timeout_with_handle(move || steady.set(input), pause).ok()
        });
        let outcome = LocalResource::new(move || {
            let begun = steady.get().map(|input: I| (input.clone(), untrack(|| work(input))));
            async move {
                let (input, outcome) = begun?;
                let outcome = outcome.await;
                // Leptos can lose a change that comes while a resource is at work, so say it again.
                if steady.try_with_untracked(|now| now.as_ref() != Some(&input)) == Some(true) {
                    steady.notify();
                }
                Some((input, outcome))
            }
        });
        Self { input, outcome }
    }

    /// The outcome for the present input, if it has come.
    pub fn get(self) -> Option<Result<O>> {
        let (input, outcome) = self.outcome.get()??;
        (self.input.read().as_ref() == Some(&input)).then_some(outcome)
    }

    pub fn is_working(self) -> bool {
        self.input.read().is_some() && self.get().is_none()
    }
}
