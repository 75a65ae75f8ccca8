//! A second machine for a test: a sandbox of its own, with its own home, sign-in and stand-in for the model.

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use crate::agents::Agent;
use crate::sandbox::Sandbox;

/// Of the machine's variables, a login gives only these. The rest come from its profile.
const LOGIN_VARIABLES: [&str; 5] = ["ABIDE_HOME", "HOME", "LANG", "SHELL", "TMPDIR"];

pub struct OtherMachine {
    pub name: String,
    pub sandbox: Sandbox,
    /// It runs its arguments on this machine, unless that is switched off.
    pub door: PathBuf,
}

impl Deref for OtherMachine {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl OtherMachine {
    /// It is in the calling thread's network.
    pub fn new(name: &str, abide: impl AsRef<Path>, agent: Agent) -> Self {
        let sandbox = Sandbox::in_this_network(abide, agent);
        let variables = LOGIN_VARIABLES.map(|name| format!("{name}='{}'", sandbox.env[name])).join(" ");
        let home = sandbox.home.display();
        let script = format!(
            "#!/bin/sh\n[ -e {home}/off ] && {{ echo 'the machine is off' >&2; exit 1; }}\nprintf 'Welcome!\\nNo mail.'\n\
             exec env -i PATH=/usr/bin:/bin {variables} \"$@\"\n"
        );
        Self { name: name.into(), door: sandbox.script("door", &script), sandbox }
    }

    /// Its table for config.toml, as a machine of the kind `command`.
    pub fn table(&self) -> String {
        format!("[machines.{}]\ncommand = ['{}']\n", self.name, self.door.display())
    }

    /// Ends the link, and lets no other be made. All that runs on the machine goes on.
    pub fn cut_link(&self) {
        self.write("../off", "");
        let serves_host = |pid: &u32| abide_sys::describe(*pid).command_line.contains("/abide machine ");
        self.processes().into_iter().filter(serves_host).for_each(crate::kill);
    }

    pub fn mend_link(&self) {
        fs::remove_file(self.home.join("off")).unwrap();
    }

    /// Nothing runs on it any more, and it cannot be reached until [`OtherMachine::mend_link`].
    pub fn switch_off(&self) {
        self.write("../off", "");
        self.kill_everything(&[]);
    }

    /// Every file that abide keeps there, but for its program.
    pub fn files(&self) -> Vec<PathBuf> {
        let found =
            self.program("find", &[self.abide_home().join("hosts").to_str().unwrap(), "-type", "f"]).output();
        String::from_utf8(found.unwrap().stdout).unwrap().lines().map(PathBuf::from).collect()
    }
}
