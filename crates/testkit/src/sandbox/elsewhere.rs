//! With the variable `ELSEWHERE` set, a sandbox starts each thread on a machine named `far`. That is this same
//! computer and this same user, reached through the stream, so a test can look at the project's files as ever.

use std::path::PathBuf;
use std::sync::LazyLock;

use super::Sandbox;

/// The host's id is fixed, so that its place on that machine is known.
const HOME_ID: &str = "00000000-0000-4000-8000-000000000000";
const PLACE_THERE: &str = "hosts/000000000000-far";

pub fn is_elsewhere() -> bool {
    static IS_SET: LazyLock<bool> = LazyLock::new(|| std::env::var_os("ELSEWHERE").is_some());
    *IS_SET
}

impl Sandbox {
    /// Where abide keeps the things of the threads that this sandbox starts.
    pub fn machine_home(&self) -> PathBuf {
        if is_elsewhere() { self.abide_home().join(PLACE_THERE) } else { self.abide_home() }
    }

    /// Returns what has to be added to any configuration.
    pub(super) fn set_up_far_machine(&self) -> String {
        if !is_elsewhere() {
            return String::new();
        }
        self.write(self.abide_home().join("id"), HOME_ID);
        let door = self.script("far", "#!/bin/sh\n. \"$HOME/.far\"\nexec \"$@\"\n");
        // This is sent in place of the program, which is large and is there already.
        let binary = self.script(
            "abide-there",
            &format!("#!/bin/sh\nexec {} \"$@\"\n", self.program_path("abide").display()),
        );
        format!("\n[machines.far]\ncommand = ['{}']\nbinary = '{}'\n", door.display(), binary.display())
    }

    /// Returns the arguments with which a command would start its thread there.
    pub(super) fn sent_elsewhere(&self, args: &[&str]) -> Vec<String> {
        let mut args: Vec<String> = args.iter().map(|&arg| arg.into()).collect();
        if !is_elsewhere() || args.first().is_none_or(|command| command != "run") {
            return args;
        }
        let configuration = self.read(self.abide_home().join("config.toml"));
        if !configuration.contains("[machines.far]") {
            self.configure(&configuration);
        }
        // A login there has the variables that the user has here.
        self.write("../.far", &self.exports(|_| true));

        let has = |args: &[String], flag: &str| args.iter().any(|arg| arg == flag);
        // What the configuration says of a path is about the host's own machine.
        if configuration.contains("trusted = true") && !has(&args, "--trust") {
            args.insert(1, "--trust".into());
        }
        if let Some(flag) = args.iter().position(|arg| arg == "--dir") {
            args[flag + 1] = format!("far:{}", self.project.join(&args[flag + 1]).display());
        } else if has(&args, "--worktree") {
            args.splice(1..1, ["--on", "far", "--yes"].map(String::from));
        } else {
            args.splice(1..1, ["--dir".into(), format!("far:{}", self.project.display())]);
        }
        args
    }
}
