//! The SIMD backend: AVX-512, AVX2 or NEON natively, and simd128 in a browser.

mod blocks;
mod input;
pub(crate) mod lanes;
mod matmul;
mod matrix;
mod ops;
mod packed;
mod pass;
mod rounding;
mod session;
mod simd;
mod threads;
mod tiles;
mod vectorize;

pub use matrix::has_integer_product;
pub use session::Session;
#[cfg(target_arch = "wasm32")]
pub use simd::use_relaxed_simd;
use whosenorm_api::origin::{BackendKind, Device, Numerics};
use whosenorm_api::wording;

/// In a browser, each thread is a worker. Natively, one model has all the threads.
pub fn device(workers: usize, numerics: Numerics) -> Device {
    let instructions = simd::products().instructions;
    #[cfg(target_arch = "wasm32")]
    let name = format!("{instructions}, {}", wording::count(workers, "thread"));
    #[cfg(not(target_arch = "wasm32"))]
    let name = format!(
        "{}, {instructions}, {}",
        processor_name(),
        wording::count(workers * rayon::current_num_threads(), "thread")
    );
    Device { backend: BackendKind::Cpu, name, hardware_gpu: false, numerics }
}

#[cfg(not(target_arch = "wasm32"))]
pub fn processor_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let named = info
        .lines()
        .find(|line| line.starts_with("model name"))
        .and_then(|line| line.split_once(':'));
    named.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}
