//! The agents that need no configuration.

pub use abide_agents::{BUILT_IN, BuiltIn};

/// This program itself, which is never a default.
pub const DEMO: &str = "demo";
