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

/// On Linux it has its C library built in, so that a host can send it to a machine of any distribution.
pub fn release() -> Result<PathBuf> {
    let mut build = cargo("rustc --locked --release --package abide --bin abide --target-dir target");
    if cfg!(target_os = "linux") {
        build.args(["--", "-C", "target-feature=+crt-static", "-C", "relocation-model=static"]);
    }
    run(&mut build)?;
    Ok(fs::canonicalize("target/release/abide")?)
}
