//! Type-checks the workspace for macOS on another system. Nothing is linked or run.
//!
//! That needs Rust's standard library for macOS. rustup adds it to the toolchain in use, where it can.
//! Otherwise a whole toolchain comes from conda-forge, because a library fits only its own compiler.

use std::path::{self, Path};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::command::{cargo, run};
use crate::tools::install_from_conda_forge;

const TARGET: &str = "aarch64-apple-darwin";
const CHECK: &str = "check --locked --workspace --all-targets --all-features";

/// This has to be at least the workspace's `rust-version`.
const CONDA_RUST_VERSION: &str = "1.96.0";
const CONDA_TOOLCHAIN: &str = "target/macos/toolchain";
/// This file holds the toolchain's version. It is written last, so an install that was cut off is done again.
const CONDA_INSTALLED: &str = "target/macos/toolchain/installed";

pub fn check() -> Result {
    let mut check = prepare_check()?;
    check.args(["--target", TARGET]);
    // This skips building SQLite's C, which would need Apple's headers.
    check.env("LIBSQLITE3_SYS_USE_PKG_CONFIG", "1");
    run(&mut check)
}

/// Returns `cargo check` from a toolchain that has the library for macOS, and installs one if need be.
fn prepare_check() -> Result<Command> {
    if own_toolchain_has_target() {
        return Ok(cargo(CHECK));
    }
    if !has_conda_toolchain() {
        match run(Command::new("rustup").args(["target", "add", TARGET])) {
            Ok(()) if own_toolchain_has_target() => return Ok(cargo(CHECK)),
            Ok(()) => eprintln!("the compiler in use is not rustup's; trying conda-forge"),
            Err(error) => eprintln!("{error}; trying conda-forge"),
        }
        install_conda_toolchain()?;
    }
    conda_cargo(CHECK)
}

fn own_toolchain_has_target() -> bool {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--print", "target-libdir", "--target", TARGET]);
    let Ok(output) = rustc.output() else { return false };
    let library_dir = String::from_utf8_lossy(&output.stdout);
    Path::new(library_dir.trim_end()).is_dir()
}

fn has_conda_toolchain() -> bool {
    fs::read_to_string(CONDA_INSTALLED).is_ok_and(|version| version == CONDA_RUST_VERSION)
}

fn install_conda_toolchain() -> Result {
    let packages = [format!("rust={CONDA_RUST_VERSION}"), format!("rust-std-{TARGET}={CONDA_RUST_VERSION}")];
    install_from_conda_forge(CONDA_TOOLCHAIN, &packages)?;
    fs::write(CONDA_INSTALLED, CONDA_RUST_VERSION)?;
    Ok(())
}

fn conda_cargo(args: &str) -> Result<Command> {
    let bin = path::absolute(CONDA_TOOLCHAIN)?.join("bin");
    let mut search_path = vec![bin.clone()];
    search_path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));

    let mut command = Command::new(bin.join("cargo"));
    command.args(args.split(' '));
    command.env("PATH", env::join_paths(search_path)?);
    command.env("RUSTC", bin.join("rustc"));
    Ok(command)
}
