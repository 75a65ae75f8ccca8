//! Runs the end-to-end tests on the newest release of each agent, in place of the pinned one.

use std::fs;
use std::process::Command;

use crate::Result;
use crate::command::{cargo, run};

const DIR: &str = "target/newest-agents";
const PINNED: &str = "crates/testkit/agents/package.json";

pub fn test(filters: Vec<String>) -> Result {
    let mut list = Command::new("node");
    list.args([
        "-p",
        "p = JSON.parse(fs.readFileSync(process.argv[1])); Object.keys({...p.dependencies, ...p.optionalDependencies}).join(' ')",
        PINNED,
    ]);
    let packages = String::from_utf8(list.output()?.stdout)?;

    fs::create_dir_all(DIR)?;
    fs::write(format!("{DIR}/package.json"), "{}")?;
    // No install script runs, so no agent's code ever runs outside a sandbox.
    let mut install = Command::new("npm");
    install
        .args(["install", "--save-optional", "--ignore-scripts", "--no-audit", "--no-fund"])
        .current_dir(DIR);
    run(install.args(packages.split_whitespace().map(|package| format!("{package}@latest"))))?;
    run(Command::new("npm").args(["list", "--depth=0"]).current_dir(DIR))?;

    let mut tests = cargo("test --locked --workspace --all-features --test e2e --");
    run(tests.args(filters).env("AGENTS_DIR", fs::canonicalize(DIR)?))
}
