//! Building abide. Each function returns the absolute path of the binary.

use std::fs;
use std::path::PathBuf;

use crate::Result;
use crate::command::{cargo, run};

/// This build has the features that the tests have, so that nothing is built twice.
pub fn debug() -> Result<PathBuf> {
    run(&mut cargo("build --locked --workspace --all-features --bins --tests --target-dir target"))?;
    Ok(fs::canonicalize("target/debug/abide")?)
}

pub fn release() -> Result<PathBuf> {
    run(&mut cargo("build --locked --release --package abide --target-dir target"))?;
    Ok(fs::canonicalize("target/release/abide")?)
}
