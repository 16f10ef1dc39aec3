//! Compiles plain code for each set of vector instructions, and picks one when it runs.

/// Runs `work` compiled for the best SIMD that this processor has. Mark it `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = Avx512::detect() {
        return simd.vectorize(work);
    }
    #[cfg(not(target_arch = "wasm32"))]
    return pulp::Arch::new().dispatch(work);
    #[cfg(target_arch = "wasm32")]
    work()
}

/// Proof that the processor has AVX-512 with VNNI.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Avx512(());

#[cfg(target_arch = "x86_64")]
impl Avx512 {
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        let has_all = is_x86_feature_detected!("avx512vnni")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        has_all.then_some(Self(()))
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn vectorize<T>(self, work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx512vnni,avx512bw,avx512dq,avx512vl")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // Only `detect` makes a `self`.
        unsafe { run(work) }
    }
}
