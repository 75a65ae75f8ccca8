//! The commands that work on a home's own files, with no host or as the host. They may use `abide-host`.

pub mod doctor;
pub mod drill;
pub mod journal;
pub mod logs;
pub mod serve;
pub mod service;
