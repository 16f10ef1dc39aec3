//! The devices that models can be loaded onto.

use std::rc::Rc;

use whosenorm_api::origin::{BackendChoice, Device, Numerics};
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::{Error, Result};
use whosenorm_model::{Checkpoint, Network, Tensor};

use crate::backend::Backend;
use crate::cpu;
use crate::gpu::{self, GpuLimits};

pub enum Processor {
    Cpu(Numerics),
    Gpu(Rc<gpu::Context>),
    #[cfg(not(target_arch = "wasm32"))]
    Reference(candle_core::Device),
}

impl Processor {
    pub const EXACT_CPU: Self = Self::Cpu(Numerics::Exact);

    /// The best adapter there is, which may be a software one.
    pub async fn gpu(limits: GpuLimits) -> Result<Self> {
        Ok(Self::Gpu(Rc::new(gpu::Context::open(gpu::GpuAdapter::find().await?, limits).await?)))
    }

    pub fn reference() -> Result<Self> {
        #[cfg(not(target_arch = "wasm32"))]
        return Ok(Self::Reference(crate::reference::best_device()?));
        #[cfg(target_arch = "wasm32")]
        Err(Error::input(
            "The reference backend does not run in a browser. Choose auto, gpu or cpu.",
        ))
    }

    /// Refuses `work` on the reference backend, which runs candle's models and not our graph.
    pub(crate) fn check_runs_graph(&self, work: &str) -> Result<()> {
        let refusal =
            || Error::input(format!("The reference backend cannot {work}. Choose cpu or gpu."));
        matches!(self, Self::Cpu(_) | Self::Gpu(_)).then_some(()).ok_or_else(refusal)
    }

    /// Only the network, with no check of the device. Training is always exact.
    pub(crate) async fn load_network(&self, network: &Network) -> Result<Box<dyn Backend>> {
        self.check_runs_graph("train")?;
        Ok(match self {
            Self::Gpu(context) => {
                Box::new(gpu::Session::load(context.clone(), network, &mut |_| {}).await?)
            }
            _ => Box::new(cpu::Session::load(network, Numerics::Exact, &mut |_| {})?),
        })
    }

    /// For work that needs no engine. `auto` takes a hardware GPU if there is one, and `reference`
    /// the CPU.
    pub async fn choose(choice: BackendChoice, checkpoint: &Checkpoint) -> Result<Self> {
        let gpu = match choice {
            BackendChoice::Gpu => Some(Self::gpu(GpuLimits::default()).await?),
            BackendChoice::Auto => {
                Self::gpu(GpuLimits::default()).await.ok().filter(|gpu| gpu.device().hardware_gpu)
            }
            BackendChoice::Cpu | BackendChoice::Reference => None,
        };
        if let Some(Self::Gpu(context)) = &gpu {
            gpu::autotune(context, checkpoint, &mut Default::default()).await?;
        }
        Ok(gpu.unwrap_or(Self::EXACT_CPU))
    }

    pub(crate) fn numerics(&self) -> Numerics {
        if let Self::Cpu(numerics) = self { *numerics } else { Numerics::Exact }
    }

    pub fn device(&self) -> Device {
        match self {
            Self::Cpu(numerics) => cpu::device(1, *numerics),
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
        let mut loaded = load_progress(checkpoint.bytes(), checkpoint.bytes(), observer);
        let (decoder, vision) = (&checkpoint.network, checkpoint.vision.as_ref());
        Ok(match self {
            &Self::Cpu(numerics) => {
                let mut session = cpu::Session::load(decoder, numerics, &mut loaded)?;
                if let Some(vision) = vision {
                    session.encoder =
                        Some(cpu::Session::load(&vision.network, numerics, &mut loaded)?.into());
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

/// Takes each matrix as it is loaded, and reports the share of `bytes` so far as a share of `total`.
pub(crate) fn load_progress(
    bytes: u64,
    total: u64,
    observer: &dyn Observer,
) -> impl FnMut(&Tensor) {
    let mut loaded = 0;
    move |matrix| {
        loaded += matrix.bytes();
        let done = (u128::from(loaded) * u128::from(total) / u128::from(bytes)) as u64;
        observer.progress(Progress { stage: Stage::Load, done, total });
    }
}
