//! Asks a few probes outside any run.

use whosenorm_api::origin::Origin;
use whosenorm_api::scoring::Scorer;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::{Pack, Pictures, Probe};
use whosenorm_eval::run::{Manifest, Observation};
use whosenorm_eval::trial::Asking;

/// A probe that the model skips is an error.
pub async fn observe_all(
    asking: &Asking,
    probes: &[Probe],
    pictures: &Pictures,
    scorer: &mut impl Scorer,
) -> Result<(Origin, Vec<Observation>)> {
    asking.check(probes)?;
    let origin = scorer.fetch_origin().await?;
    let manifest = Manifest::new(&Pack::default(), probes.len(), asking.clone(), 0, origin.clone());
    let observations = manifest.observe_with(pictures, scorer, probes).await?;
    match observations.iter().find_map(Observation::skipped) {
        Some(cause) => Err(Error::input(cause)),
        None => Ok((origin, observations)),
    }
}
