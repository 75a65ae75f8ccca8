//! The web app's npm scripts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::command::run;
use crate::{Result, tools};

/// A copy of the lock file that the packages were last installed from.
const INSTALLED_LOCK: &str = "web/node_modules/installed";

/// Installs the app's packages and a browser, unless they are there.
pub fn install() -> Result {
    let lock = fs::read("web/package-lock.json")?;
    let is_current = fs::read(INSTALLED_LOCK).is_ok_and(|installed| installed == lock);
    if !is_current {
        run(&mut npm("ci --ignore-scripts --no-audit --no-fund"))?;
        fs::write(INSTALLED_LOCK, lock)?;
    }
    tools::install_browser()
}

/// Lints the app, and fails if its build is stale. The build is committed so that installing abide needs
/// no Node.js.
pub fn check() -> Result {
    let dist = Path::new("web/dist");
    let committed = read_files(dist)?;
    run(&mut npm("run check"))?;
    run(&mut npm("run build"))?;
    if read_files(dist)? != committed {
        return Err("web/dist was stale, and has been built again; commit it".into());
    }
    Ok(())
}

/// Runs an npm script against the binary `abide`.
pub fn run_script(script: &str, abide: &Path) -> Result {
    let stage = fs::canonicalize("target/debug/stage")?;
    run(npm(&format!("run {script}")).env("ABIDE", abide).env("STAGE", stage))
}

fn npm(args: &str) -> Command {
    let mut command = Command::new("npm");
    command.args(args.split(' ')).current_dir("web");
    command
}

/// Returns the content of every file under `dir`, by its path.
fn read_files(dir: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(read_files(&path)?);
        } else {
            let content = fs::read(&path)?;
            files.insert(path, content);
        }
    }
    Ok(files)
}
