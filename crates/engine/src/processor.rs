//! The devices that models can be loaded onto.

use std::rc::Rc;

use whosenorm_api::Result;
use whosenorm_api::origin::Device;
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_model::{Checkpoint, Tensor};

use crate::backend::Backend;
use crate::cpu;
use crate::gpu::{self, GpuLimits};

pub enum Processor {
    Cpu,
    Gpu(Rc<gpu::Context>),
    #[cfg(not(target_arch = "wasm32"))]
    Reference(candle_core::Device),
}

impl Processor {
    /// The best adapter there is, which may be a software one.
    pub async fn gpu(limits: GpuLimits) -> Result<Self> {
        Ok(Self::Gpu(Rc::new(gpu::Context::open(gpu::GpuAdapter::find().await?, limits).await?)))
    }

    pub fn reference() -> Result<Self> {
        #[cfg(not(target_arch = "wasm32"))]
        return Ok(Self::Reference(crate::reference::best_device()?));
        #[cfg(target_arch = "wasm32")]
        Err(whosenorm_api::Error::input(
            "The reference backend does not run in a browser. Choose auto, gpu or cpu.",
        ))
    }

    pub fn reads_pictures(&self) -> bool {
        matches!(self, Self::Cpu | Self::Gpu(_))
    }

    pub fn device(&self) -> Device {
        match self {
            Self::Cpu => cpu::device(1),
            Self::Gpu(context) => context.description.clone(),
            #[cfg(not(target_arch = "wasm32"))]
            Self::Reference(device) => crate::reference::describe(device),
        }
    }

    pub async fn load(
        &self,
        checkpoint: &Checkpoint,
        observer: &dyn Observer,
    ) -> Result<Box<dyn Backend>> {
        let mut progress = Progress { stage: Stage::Load, done: 0, total: checkpoint.bytes() };
        let mut loaded = |matrix: &Tensor| {
            progress.done += matrix.bytes();
            observer.progress(progress);
        };
        let (decoder, vision) = (&checkpoint.network, checkpoint.vision.as_ref());
        Ok(match self {
            Self::Cpu => {
                let mut session = cpu::Session::load(decoder, &mut loaded)?;
                if let Some(vision) = vision {
                    session.encoder =
                        Some(cpu::Session::load(&vision.network, &mut loaded)?.into());
                }
                Box::new(session)
            }
            Self::Gpu(context) => {
                let mut session = gpu::Session::load(context.clone(), decoder, &mut loaded).await?;
                if let Some(vision) = vision {
                    let encoder = gpu::Session::load(context.clone(), &vision.network, &mut loaded);
                    session.encoder = Some(encoder.await?.into());
                }
                Box::new(session)
            }
            #[cfg(not(target_arch = "wasm32"))]
            Self::Reference(device) => {
                Box::new(crate::reference::Session::load(device, checkpoint, &mut loaded)?)
            }
        })
    }
}
