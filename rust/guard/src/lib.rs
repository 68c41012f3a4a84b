//! The guard's kernel layers. They need no privileges.
//!
//! The *warden* is a small process between the runner and the program under test. It starts the program
//! inside the layers, answers its network calls, and outlives every process that it starts.

#![cfg(target_os = "linux")]

mod address;
mod decoy;
mod files;
mod filter;
mod judge;
mod name_service;
mod namespaces;
mod notify;
mod plan;
mod processes;
mod reaper;
mod warden;

pub use warden::run;
