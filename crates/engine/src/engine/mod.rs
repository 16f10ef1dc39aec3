//! A model on a checked device, ready to score.

mod bench;
mod generate;
mod load;
mod score;
mod steer;
mod words;

use std::rc::Rc;
use std::sync::Arc;

pub use generate::GenerationJob;
pub use load::Options;
pub use score::ScoringJob;
use whosenorm_api::Result;
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::progress::Observer;
use whosenorm_api::scoring::Prompt;
use whosenorm_api::speed::Agreement;
use whosenorm_model::tokenizer::Tokenizer;
use whosenorm_model::{Checkpoint, LoraAdapter};
pub use words::WordJob;

use crate::backend::Backend;
use crate::check;
use crate::gpu::AutotuneCache;
use crate::pictures::{JobPictures, PictureCache};
use crate::processor::Processor;
use crate::score_cache::ScoreCache;

pub struct Engine {
    tokenizer: Rc<Tokenizer>,
    checkpoint: Checkpoint,
    processor: Processor,
    backend: Box<dyn Backend>,
    /// `None` also turns off prefix caching between calls.
    scores: Option<ScoreCache>,
    pictures: PictureCache,
    steering: steer::SteeringCache,
    origin: Origin,
    agreement: Agreement,
    has_checked_adapter_kernels: bool,
    autotune: AutotuneCache,
}

impl HasOrigin for Engine {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        Ok(self.origin.clone())
    }
}

impl Engine {
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn checkpoint(&self) -> &Checkpoint {
        &self.checkpoint
    }

    pub fn processor(&self) -> &Processor {
        &self.processor
    }

    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The fastest kernels that were known before loading, and what loading has added.
    pub fn autotune_cache(&self) -> &AutotuneCache {
        &self.autotune
    }

    /// Swaps the adapter, and leaves the weights loaded. One that does not fit changes nothing.
    pub async fn set_adapter(
        &mut self,
        adapter: Option<&Arc<LoraAdapter>>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let info = adapter.map(|adapter| adapter.info.clone());
        if info == self.origin.model.adapter {
            return Ok(());
        }
        if let Some(adapter) = adapter {
            adapter.check_fit(&self.checkpoint)?;
            if !self.has_checked_adapter_kernels {
                let difference = check::adapter_kernels(&self.processor).await?;
                self.agreement.kernels = self.agreement.kernels.max(difference);
                self.has_checked_adapter_kernels = true;
            }
            if adapter.names_another_base(&self.checkpoint) {
                observer.notice(&format!(
                    "The adapter {} was trained on other files than those of {}.",
                    adapter.info.name, self.checkpoint.name
                ));
            }
        }
        self.backend.set_adapter(adapter.map(|adapter| &**adapter)).await?;
        self.origin.model.adapter = info;
        self.steering = Default::default();
        Ok(())
    }

    /// Turns the placeholders of each prompt into the tokens of its pictures, which the job is given.
    fn place_pictures<'a>(
        &mut self,
        data_urls: &[String],
        prompts: impl IntoIterator<Item = &'a mut [u32]>,
        job: &mut JobPictures,
    ) -> Result<()> {
        let Some(vision) = &self.checkpoint.vision else { return Ok(()) };
        let (mut ids, placeholder) = (Vec::new(), self.tokenizer.placeholder());
        for (number, url) in (1..).zip(data_urls) {
            let picture = self.pictures.get(url, vision);
            let picture = picture.map_err(|error| error.within(format!("Picture {number}")))?;
            ids.extend(picture.ids.clone());
            job.add(picture);
        }
        for prompt in prompts {
            let places = prompt.iter_mut().filter(|id| Some(**id) == placeholder);
            places.zip(&ids).for_each(|(place, &id)| *place = id);
        }
        Ok(())
    }

    fn forget_old_pictures(&mut self) {
        match self.scores {
            Some(_) => self.pictures.forget_oldest(),
            None => self.pictures = PictureCache::default(),
        }
    }

    fn encode_prompt(&self, prompt: &Prompt, pictures: usize) -> Result<Vec<u32>> {
        let tokens = self.tokenizer.encode_prompt(prompt, pictures, self.max_tokens())?;
        self.checkpoint.config.check_vocabulary(&tokens).map(|()| tokens)
    }

    fn max_tokens(&self) -> usize {
        self.checkpoint.config.context.min(self.backend.limits().most)
    }
}
