//! What the pages show of packs and runs, worked out without a browser.
//!
//! The [`service`] lives in a worker, so that no run is too large for the page to stay responsive.
//! The page sends it [`tasks`], and gets back only what it draws. [`protocol`] has the other requests.

pub mod address;
pub mod findings;
pub mod job;
pub mod protocol;
pub mod ranking;
pub mod service;
pub mod storage;
pub mod story;
pub mod tasks;
pub mod teaching;
pub mod views;
