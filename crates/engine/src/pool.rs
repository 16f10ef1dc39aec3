//! Several copies of a model that each take a forest, since a browser's workers do not share
//! memory.

use std::cell::Cell;

use futures::future::{LocalBoxFuture, try_join_all};
use whosenorm_api::speed::StepTimes;
use whosenorm_api::{Error, Result};
use whosenorm_model::LoraAdapter;

use crate::backend::{Backend, DecodeStep, EncodeStep, Prediction, TokenChoice};
use crate::cpu::lanes::LANES;
use crate::forest::{BatchLimits, Forest};

/// Starts other threads that each load the model onto the CPU.
pub trait Helpers {
    /// Gives an empty list if the device has room for only one thread.
    fn start(&self) -> LocalBoxFuture<'_, Result<Vec<Box<dyn Backend>>>>;
}

pub struct Pool {
    members: Vec<(Box<dyn Backend>, Cell<bool>)>,
}

impl Pool {
    pub fn of(members: Vec<Box<dyn Backend>>) -> Option<Self> {
        let members: Vec<_> =
            members.into_iter().map(|member| (member, Cell::new(false))).collect();
        (!members.is_empty()).then_some(Self { members })
    }
}

/// Frees a member when its work ends, or is given up.
struct Busy<'a>(&'a Cell<bool>);

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.set(false);
    }
}

impl Backend for Pool {
    fn limits(&self) -> BatchLimits {
        BatchLimits { workers: self.members.len(), ..self.members[0].0.limits() }
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(async move {
            let idle = self.members.iter().find(|(_, is_busy)| !is_busy.replace(true));
            let (member, is_busy) = idle.ok_or_else(|| Error::internal("No thread is free."))?;
            let _busy = Busy(is_busy);
            member.evaluate(forest).await
        })
    }

    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>> {
        let all = try_join_all(self.members.iter().map(|(member, _)| member.set_adapter(adapter)));
        Box::pin(async { all.await.map(drop) })
    }

    /// Each member computes a share of the rows.
    fn encode<'a>(&'a self, step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(async move {
            let share = step.wanted.len().div_ceil(self.members.len()).next_multiple_of(LANES);
            let part = |first: u32| EncodeStep {
                wanted: first..step.wanted.end.min(first + share as u32),
                ..step.clone()
            };
            let parts: Vec<EncodeStep> = step.wanted.clone().step_by(share).map(part).collect();
            let asked =
                self.members.iter().zip(&parts).map(|((member, _), part)| member.encode(part));
            Ok(try_join_all(asked).await?.concat())
        })
    }

    /// Generation stays on the first member, whose KV cache holds its long texts. A search's are
    /// short, so they are shared out, with those of one prompt together.
    fn next_tokens<'a>(
        &'a self,
        step: &'a DecodeStep,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Prediction>>>> {
        if matches!(step.choice, TokenChoice::Sampled { .. }) {
            return self.members[0].0.next_tokens(step);
        }
        Box::pin(async move {
            let mut order: Vec<usize> = (0..step.texts.len()).collect();
            order.sort_by_key(|&at| &step.texts[at]);
            // Fewer texts than there are lanes take a member just as long.
            let mut shares = order.chunks(order.len().div_ceil(self.members.len()).max(LANES));
            let parts: Vec<DecodeStep> = (0..self.members.len())
                .map(|_| shares.next().unwrap_or_default().iter().map(|&at| step.texts[at].clone()))
                .map(|texts| DecodeStep {
                    texts: texts.collect(),
                    choice: step.choice.clone(),
                    soft_tokens: step.soft_tokens.clone(),
                    steered: step.steered.clone(),
                    ..*step
                })
                .collect();
            // Only the last step, which has no texts, goes to idle members too.
            let asked = (self.members.iter().zip(&parts))
                .filter(|(_, part)| !part.texts.is_empty() || step.texts.is_empty())
                .map(|((member, _), part)| member.next_tokens(part));
            let mut next: Vec<_> =
                order.into_iter().zip(try_join_all(asked).await?.concat()).collect();
            next.sort_by_key(|(at, _)| *at);
            Ok(next.into_iter().map(|(_, predictions)| predictions).collect())
        })
    }

    fn profile<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<StepTimes>> {
        self.members[0].0.profile(forest)
    }
}
