//! The tests that upgrade from the last release, which is built from this repository's own history.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::command::{cargo, run};

const RELEASE_COMMIT: &str = "92462c7";

pub fn test() -> Result {
    let Some(mut build) = build_command()? else {
        eprintln!(
            "The upgrade tests are NOT run: this clone lacks {RELEASE_COMMIT}. `git fetch --unshallow` gets it."
        );
        return Ok(());
    };
    run(&mut build)?;

    let released = fs::canonicalize(source_dir().join("target/debug/abide"))?;
    let mut tests = cargo("test --locked --workspace --all-features --test e2e -- --ignored upgrade::");
    run(tests.env("RELEASED_ABIDE", released))
}

/// It is `None` if this clone lacks the release's commit.
pub fn build_command() -> Result<Option<Command>> {
    let has_release = Command::new("git").args(["cat-file", "-e", RELEASE_COMMIT]).output()?.status.success();
    if !has_release {
        return Ok(None);
    }
    let source = source_dir();
    if !source.exists() {
        unpack_release(&source)?;
    }
    let mut build = cargo("build --locked --package abide --target-dir target");
    build.current_dir(source);
    Ok(Some(build))
}

fn source_dir() -> PathBuf {
    Path::new("target/released").join(RELEASE_COMMIT)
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
