//! The real agents, installed from npm at the versions in `agents/package-lock.json`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const MANIFEST: &str = include_str!("../agents/package.json");
const LOCK: &str = include_str!("../agents/package-lock.json");

/// Installs them if they are not there yet. A test that cannot get its agent fails; none is skipped.
pub fn install() -> &'static Path {
    static DIR: LazyLock<PathBuf> = LazyLock::new(|| {
        let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/agents");
        fs::create_dir_all(&dir).unwrap();
        let lock = File::create(dir.join("lock")).unwrap();
        lock.lock().unwrap();
        if fs::read_to_string(dir.join("installed")).ok().as_deref() != Some(LOCK) {
            fs::write(dir.join("package.json"), MANIFEST).unwrap();
            fs::write(dir.join("package-lock.json"), LOCK).unwrap();
            // No install script runs, so no agent's code ever does outside a sandbox.
            let mut npm = Command::new("npm");
            npm.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&dir);
            let output = npm.output().expect("the tests need Node.js and npm, to install the real agents");
            assert!(output.status.success(), "npm ci failed: {}", String::from_utf8_lossy(&output.stderr));
            native_claude(&dir);
            fs::write(dir.join("installed"), LOCK).unwrap();
        }
        dir.canonicalize().unwrap()
    });
    &DIR
}

pub fn claude() -> PathBuf {
    native_claude(install())
}

/// The program itself is in the package for this platform.
fn native_claude(dir: &Path) -> PathBuf {
    let packages = fs::read_dir(dir.join("node_modules/@anthropic-ai")).unwrap().flatten();
    let programs = packages.map(|package| package.path().join("claude")).filter(|program| program.is_file());
    programs.min().expect("npm installed no Claude Code for this platform")
}
