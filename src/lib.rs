//! The four pages: Ask, the story, the lab, and a room's. None links the engine.

#![cfg(target_arch = "wasm32")]

pub mod ask;
mod change;
mod clients;
mod i18n;
mod importer;
pub mod join;
pub mod lab;
mod latest;
mod link;
mod persistence;
mod shell;
mod site;
mod storage;
pub mod story;
mod wall;
mod widgets;
