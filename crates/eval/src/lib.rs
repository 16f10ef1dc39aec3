//! From probes to figures. Data goes one way: [`pack`] → [`trial`] → [`run`] → [`reading`] → [`metrics`].

pub mod complete;
pub mod gzip;
pub mod language;
pub mod method;
pub mod metrics;
pub mod pack;
pub mod reading;
pub mod run;
#[cfg(not(target_arch = "wasm32"))]
pub mod run_file;
pub mod run_loop;
pub mod sentences;
pub mod shard;
pub mod trial;
