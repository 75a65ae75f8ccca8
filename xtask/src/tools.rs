//! The programs that the tests need, installed where they are missing.

use std::process::Command;

use crate::{Result, cargo, run};

fn has(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}

/// As root on Debian and its kin, which is what a container for CI is.
fn can_use_apt() -> bool {
    has("apt-get") && Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n")
}

fn apt(package: &str) -> Result {
    run(Command::new("apt-get").args(["update", "-qq"]))?;
    run(Command::new("apt-get")
        .args(["install", "-qq", "--no-install-recommends", package])
        .env("DEBIAN_FRONTEND", "noninteractive"))
}

pub fn rust_linters() -> Result {
    for (tool, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !cargo(&format!("{tool} --version")).output()?.status.success() {
            run(Command::new("rustup").args(["component", "add", component]))?;
        }
    }
    Ok(())
}

/// It checks the service's unit.
pub fn systemd_analyze() -> Result {
    if !has("systemd-analyze") && can_use_apt() { apt("systemd") } else { Ok(()) }
}

pub fn browser() -> Result {
    let is_there = || {
        std::env::var_os("CHROMIUM").is_some()
            || ["chromium", "chromium-browser", "google-chrome"].into_iter().any(has)
    };
    if is_there() || can_use_apt() && apt("chromium").is_ok() && is_there() {
        return Ok(());
    }
    run(Command::new("npx").args(["playwright-core", "install", "chromium"]).current_dir("web"))
}
