//! Installs the programs that the tests need, where they are missing.

use std::env;
use std::process::Command;

use crate::Result;
use crate::command::{cargo, is_installed, run};

pub fn install_rust_linters() -> Result {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        let version = cargo(&format!("{subcommand} --version")).output()?;
        if !version.status.success() {
            run(Command::new("rustup").args(["component", "add", component]))?;
        }
    }
    Ok(())
}

/// A test checks the service's unit file with `systemd-analyze`.
pub fn install_systemd_analyze() -> Result {
    if !is_installed("systemd-analyze") && can_use_apt() {
        apt_install("systemd")?;
    }
    Ok(())
}

pub fn install_sshd() -> Result {
    for (program, package) in [("sshd", "openssh-server"), ("ip", "iproute2")] {
        if !is_installed(program) && can_use_apt() {
            apt_install(package)?;
        }
    }
    Ok(())
}

pub fn install_browser() -> Result {
    if has_browser() {
        return Ok(());
    }
    if can_use_apt() {
        let installed = apt_install("chromium");
        if installed.is_ok() && has_browser() {
            return Ok(());
        }
    }
    run(Command::new("npx").args(["playwright-core", "install", "chromium"]).current_dir("web"))
}

fn has_browser() -> bool {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    env::var_os("CHROMIUM").is_some() || names.into_iter().any(is_installed)
}

/// Whether this is root on Debian or one of its kin, as it is in a container for CI.
fn can_use_apt() -> bool {
    is_installed("apt-get") && Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n")
}

fn apt_install(package: &str) -> Result {
    run(Command::new("apt-get").args(["update", "-qq"]))?;
    let mut install = Command::new("apt-get");
    install.args(["install", "-qq", "--no-install-recommends", package]);
    run(install.env("DEBIAN_FRONTEND", "noninteractive"))
}
