//! The real Gitea and the real `gh`, installed from conda-forge. A test that cannot get one fails.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const GITEA_VERSION: &str = "1.25.5";
const GH_VERSION: &str = "2.102.0";

/// Installs both programs if they are not there yet. That needs the network, which a sandbox has left.
pub fn install() {
    gitea();
    gh();
}

pub fn gitea() -> PathBuf {
    installed("gitea", GITEA_VERSION)
}

pub fn gh() -> PathBuf {
    installed("gh", GH_VERSION)
}

/// Returns the directory `target/forges/NAME`, which `fill` fills unless that has been done before.
pub fn prepared_dir(name: &str, fill: impl FnOnce(&Path)) -> PathBuf {
    let parent = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/forges");
    fs::create_dir_all(&parent).unwrap();
    let parent = parent.canonicalize().unwrap();
    // Several tests may get here at once.
    let lock = File::create(parent.join(format!("{name}.lock"))).unwrap();
    lock.lock().unwrap();

    let dir = parent.join(name);
    let marker = dir.join("prepared");
    if !marker.exists() {
        let _ = fs::remove_dir_all(&dir);
        fill(&dir);
        fs::write(marker, "").unwrap();
    }
    dir
}

fn installed(program: &str, version: &str) -> PathBuf {
    let download = |dir: &Path| {
        let mut installer = Command::new(find_installer());
        installer.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
        // Each is one file, and needs nothing but the system's git.
        installer.arg("--no-deps").arg("--prefix").arg(dir).arg(format!("{program}=={version}"));
        installer.env("CONDA_PKGS_DIRS", dir.with_file_name("downloads").join(program));
        let output = installer.output().unwrap();
        assert!(
            output.status.success(),
            "cannot install {program}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    };
    prepared_dir(&format!("{program}-{version}"), download).join("bin").join(program)
}

fn find_installer() -> &'static str {
    let is_installed = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let installer = ["micromamba", "mamba", "conda"].into_iter().find(is_installed);
    installer.expect("the tests need micromamba, to install Gitea and gh")
}
