//! `cargo xtask test | bench | screenshots | dist`

mod tools;
mod web;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str =
    "usage: cargo xtask test          the linters and every test; installs the real agents and a browser
       cargo xtask bench [NAME…] measure a release build
       cargo xtask screenshots   photograph every screen of the web app, and the README's
       cargo xtask dist          pack a release build into target/dist";

/// The tests mostly wait on processes, but too many agents at once make each slow to start.
const E2E_THREADS_PER_CORE: usize = 2;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let result =
        env::set_current_dir(root).map_err(Into::into).and_then(|()| match env::args().nth(1).as_deref() {
            Some("test") => test(),
            Some("bench") => bench(),
            Some("screenshots") => web::prepare().and_then(|()| web::run_on("screenshots", &debug()?)),
            Some("dist") => dist(),
            _ => Err(USAGE.into()),
        });
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn cargo(args: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(args.split(' '));
    command
}

fn run(command: &mut Command) -> Result {
    let line: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    let line = line.join(" ");
    eprintln!("$ {line}");
    let status = command.status().map_err(|error| format!("cannot run `{line}`: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("`{line}` failed").into()) }
}

fn test() -> Result {
    tools::rust_linters()?;
    tools::systemd_analyze()?;
    web::prepare()?;
    web::check()?;
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --locked --workspace --all-targets --all-features -- --deny warnings"))?;
    let threads = std::thread::available_parallelism()?.get() * E2E_THREADS_PER_CORE;
    let histories = env::var("HISTORIES").unwrap_or("2000".into());
    run(cargo(&format!("test --locked --workspace --all-features -- --test-threads {threads}"))
        .env("HISTORIES", histories))?;
    web::run_on("test", &debug()?)
}

/// With the features that the tests have, so that nothing is built twice.
fn debug() -> Result<PathBuf> {
    run(&mut cargo("build --locked --workspace --all-features --bins --tests --target-dir target"))?;
    Ok(fs::canonicalize("target/debug/abide")?)
}

fn release() -> Result<PathBuf> {
    run(&mut cargo("build --locked --release --package abide --target-dir target"))?;
    Ok(fs::canonicalize("target/release/abide")?)
}

fn bench() -> Result {
    let abide = release()?;
    let mut names: Vec<_> = env::args().skip(2).collect();
    let (has_all, has_web) = (names.is_empty(), names.extract_if(.., |name| name == "web").count() > 0);
    if has_all || !names.is_empty() {
        run(cargo("run --locked --profile brisk --package bench --").arg(&abide).args(names))?;
    }
    if has_all || has_web {
        debug()?;
        web::prepare().and_then(|()| web::run_on("bench", &abide))?;
    }
    Ok(())
}

fn dist() -> Result {
    let name = format!("abide-{}-{}-{}", env!("CARGO_PKG_VERSION"), env::consts::ARCH, env::consts::OS);
    let (binary, dir) = (release()?, Path::new("target/dist").join(&name));
    if dir.exists() {
        fs::remove_dir_all(&dir)?;
    }
    fs::create_dir_all(&dir)?;
    run(Command::new("cp")
        .arg("-R")
        .arg(binary)
        .args(["web/dist/licences.txt", "README.md", "CHANGELOG.md", "LICENSE", "docs"])
        .arg(&dir))?;
    run(Command::new("tar").args([
        "-czf",
        &format!("target/dist/{name}.tar.gz"),
        "-C",
        "target/dist",
        &name,
    ]))?;
    println!("target/dist/{name}.tar.gz");
    Ok(())
}
