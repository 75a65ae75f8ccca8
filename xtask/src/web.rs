//! The web app's npm scripts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Result, run, tools};

fn npm(args: &str) -> Command {
    let mut command = Command::new("npm");
    command.args(args.split(' ')).current_dir("web");
    command
}

pub fn prepare() -> Result {
    let (lock, installed) = (fs::read("web/package-lock.json")?, "web/node_modules/installed");
    if fs::read(installed).ok().as_ref() != Some(&lock) {
        run(&mut npm("ci --ignore-scripts --no-audit --no-fund"))?;
        fs::write(installed, lock)?;
    }
    tools::browser()
}

fn contents(dir: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { contents(&path)? } else { [(path.clone(), fs::read(path)?)].into() });
    }
    Ok(files)
}

/// The built app is committed, so that installing abide needs no Node.js.
pub fn check() -> Result {
    let committed = contents("web/dist".as_ref())?;
    run(&mut npm("run check"))?;
    run(&mut npm("run build"))?;
    if contents("web/dist".as_ref())? == committed {
        Ok(())
    } else {
        Err("web/dist was stale, and has been built again; commit it".into())
    }
}

pub fn run_on(script: &str, abide: &Path) -> Result {
    run(npm(&format!("run {script}"))
        .env("ABIDE", abide)
        .env("STAGE", fs::canonicalize("target/debug/stage")?))
}
