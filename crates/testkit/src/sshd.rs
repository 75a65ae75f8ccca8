//! A machine behind a real sshd, in a network of its own, at the end of a link that can be pulled out.
//! This needs root, and `cargo xtask lab` installs the rest.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::agents::Agent;
use crate::eventually;
use crate::machine::OtherMachine;
use crate::network::Network;
use crate::running::run;
use crate::sandbox::Sandbox;

const NEAR_ADDRESS: &str = "10.78.0.1";
const FAR_ADDRESS: &str = "10.78.0.2";

pub struct Sshd {
    pub machine: OtherMachine,
    server: Child,
    network: Network,
}

impl Sshd {
    /// `near` gets an `ssh` that knows the machine by its name, and reads none of this computer's own settings.
    pub fn start(near: &Sandbox, name: &str, abide: &Path, agent: Agent) -> Self {
        let ssh_dir = near.home.join(".ssh");
        fs::create_dir_all(&ssh_dir).unwrap();
        for key in ["key", "host-key"] {
            run(Command::new("ssh-keygen")
                .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                .arg(ssh_dir.join(key)));
        }

        let in_own_network = || {
            let network = Network::enter_new();
            let machine = OtherMachine::new(name, abide, agent);
            let server = start_server(&machine, &ssh_dir);
            Self { machine, server, network }
        };
        let sshd = std::thread::scope(|scope| scope.spawn(in_own_network).join().unwrap());

        let pid = sshd.server.id();
        run(Command::new("ip")
            .args(format!("link add near0 type veth peer name far0 netns {pid}").split(' ')));
        run(Command::new("ip").args(format!("addr add {NEAR_ADDRESS}/24 dev near0").split(' ')));
        run(Command::new("ip").args("link set near0 up".split(' ')));
        sshd.ip(&format!("addr add {FAR_ADDRESS}/24 dev far0"));
        sshd.plug_in();

        let dir = ssh_dir.display();
        near.write("../.ssh/known_hosts", &format!("{FAR_ADDRESS} {}", near.read("../.ssh/host-key.pub")));
        let config = format!(
            "Host {name}\nHostName {FAR_ADDRESS}\nIdentityFile {dir}/key\nIdentitiesOnly yes\nIdentityAgent none\n\
             UserKnownHostsFile {dir}/known_hosts\nGlobalKnownHostsFile /dev/null\nStrictHostKeyChecking accept-new\n"
        );
        near.write("../.ssh/config", &config);
        near.script("ssh", &format!("#!/bin/sh\nexec /usr/bin/ssh -F {dir}/config \"$@\"\n"));
        eventually("sshd listens", || std::net::TcpStream::connect((FAR_ADDRESS, 22)).is_ok());
        sshd
    }

    /// Its table for config.toml.
    pub fn table(&self) -> String {
        format!("[machines.{0}]\nssh = '{0}'\n", self.machine.name)
    }

    /// Neither end is told: packets are just lost.
    pub fn unplug(&self) {
        self.ip("link set far0 down");
    }

    pub fn plug_in(&self) {
        self.ip("link set far0 up");
    }

    /// Ends each of sshd's sessions, so that the other end is told at once.
    pub fn hang_up(&self) {
        for session in abide_sys::children(self.server.id()) {
            crate::kill(session.pid);
        }
    }

    fn ip(&self, args: &str) {
        let pid = self.server.id().to_string();
        run(Command::new("nsenter").args(["--target", &pid, "--net", "ip"]).args(args.split(' ')));
    }
}

fn start_server(machine: &OtherMachine, ssh_dir: &Path) -> Child {
    fs::create_dir_all("/run/sshd").unwrap();
    let options = [
        "PidFile=none".into(),
        format!("AuthorizedKeysFile={}/key.pub", ssh_dir.display()),
        "StrictModes=no".into(),
        "UsePAM=yes".into(),
        "PermitUserRC=no".into(),
        // A login gets the sandbox's home and variables, and nothing of root's.
        format!("SetEnv=HOME={}", machine.home.display()),
        format!("ForceCommand=exec {} $SSH_ORIGINAL_COMMAND", machine.door.display()),
    ];
    let mut sshd = Command::new("/usr/sbin/sshd");
    sshd.args(["-D", "-f", "/dev/null", "-h"]).arg(ssh_dir.join("host-key")).env_clear().stdin(Stdio::null());
    for option in options {
        sshd.args(["-o", &option]);
    }
    sshd.spawn().unwrap()
}

impl Drop for Sshd {
    fn drop(&mut self) {
        self.network.end_processes();
        let _ = self.server.wait();
    }
}
