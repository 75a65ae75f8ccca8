//! The tests that upgrade from the last release, which is built from this repository's own history.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::command::{cargo, run};

const RELEASE_COMMIT: &str = "92462c7";

pub fn test() -> Result {
    let has_release = Command::new("git").args(["cat-file", "-e", RELEASE_COMMIT]).output()?.status.success();
    if !has_release {
        eprintln!(
            "The upgrade tests are NOT run: this clone lacks {RELEASE_COMMIT}. `git fetch --unshallow` gets it."
        );
        return Ok(());
    }
    let source = Path::new("target/released").join(RELEASE_COMMIT);
    if !source.exists() {
        unpack_release(&source)?;
    }
    let mut build = cargo("build --locked --package abide --target-dir target");
    // The release runs only for moments, so optimizing these would take longer than it saves.
    for package in ["libsqlite3-sys", "miniz_oxide", "serde_json", "sha2"] {
        build.args(["--config", &format!("profile.dev.package.{package}.opt-level=0")]);
    }
    run(build.current_dir(&source))?;

    let released = fs::canonicalize(source.join("target/debug/abide"))?;
    let mut tests = cargo("test --locked --workspace --all-features --test e2e -- --ignored upgrade::");
    run(tests.env("RELEASED_ABIDE", released))
}

/// The directory appears only once it is whole.
fn unpack_release(to: &Path) -> Result {
    let partial = to.with_extension("partial");
    let archive = to.with_extension("tar");
    fs::create_dir_all(&partial)?;
    run(Command::new("git").args(["archive", RELEASE_COMMIT, "--output"]).arg(&archive))?;
    run(Command::new("tar").arg("-xf").arg(&archive).arg("-C").arg(&partial))?;
    fs::remove_file(archive)?;
    Ok(fs::rename(partial, to)?)
}
