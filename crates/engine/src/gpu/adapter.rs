//! Finds an adapter, and says plainly why when there is none.

use whosenorm_api::origin::{BackendKind, Device};
use whosenorm_api::{Error, Result};

use super::watchdog::{TICK, Watchdog};

pub struct GpuAdapter {
    pub inner: wgpu::Adapter,
    pub description: Device,
}

impl GpuAdapter {
    pub async fn find() -> Result<Self> {
        Watchdog::new(TICK).watch(Self::request()).await?
    }

    async fn request() -> Result<Self> {
        #[cfg(target_arch = "wasm32")]
        let name = super::browser::adapter_name().await?;
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let inner = instance.request_adapter(&options).await.map_err(|_| {
            Error::device(
                "There is no GPU: no Vulkan, Metal, DirectX 12 or WebGPU adapter was found.",
            )
        })?;
        let info = inner.get_info();
        #[cfg(not(target_arch = "wasm32"))]
        let name = format!("{}, {:?}", info.name, info.backend);
        // Browsers do not always report that their adapter is a software fallback.
        let software = ["swiftshader", "llvmpipe", "basic render", "warp"];
        let is_software = info.device_type == wgpu::DeviceType::Cpu
            || software.iter().any(|word| name.to_lowercase().contains(word));
        Ok(Self {
            inner,
            description: Device {
                backend: BackendKind::Gpu,
                name,
                hardware_gpu: !is_software,
                numerics: Default::default(),
            },
        })
    }
}
