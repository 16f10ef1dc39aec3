//! The server's models, as the API and the rooms use them.

use std::sync::Arc;

use whosenorm_api::Result;
use whosenorm_api::http::ModelChoice;
use whosenorm_api::origin::{BackendKind, HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Query, Scorer};
use whosenorm_api::words::{FoundWords, WordFinder, WordSearch};

use crate::Models;
use crate::queue::{Client, Queue, Sliced};
use crate::slices::{Scoring, WordFinding};

pub struct Served {
    pub models: Arc<Models>,
    pub queue: Queue,
    /// The default model's.
    pub origin: Origin,
}

impl Served {
    pub fn has_endpoint(&self) -> bool {
        self.origin.device.backend == BackendKind::Endpoint
    }

    pub fn model<'a>(&'a self, client: Client, choice: &'a ModelChoice) -> QueuedModel<'a> {
        QueuedModel { served: self, client, choice }
    }
}

/// The model that a client chose.
pub struct QueuedModel<'a> {
    served: &'a Served,
    client: Client,
    choice: &'a ModelChoice,
}

impl QueuedModel<'_> {
    pub async fn run<W: Sliced>(&self, work: W) -> Result<W> {
        let Served { models, queue, .. } = self.served;
        let choice = match self.served.has_endpoint() {
            true => models.default_choice(),
            false => models.choose(self.choice)?,
        };
        queue.run(self.client.clone(), choice, work).await
    }
}

impl HasOrigin for QueuedModel<'_> {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        self.run(self.served.origin.clone()).await
    }
}

impl Scorer for QueuedModel<'_> {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        self.run(Scoring::new(queries.into())?).await?.into_batch()
    }
}

impl WordFinder for QueuedModel<'_> {
    async fn find_words(&mut self, search: &WordSearch) -> Result<FoundWords> {
        self.run(WordFinding::new(search.clone())).await?.into_words()
    }
}
