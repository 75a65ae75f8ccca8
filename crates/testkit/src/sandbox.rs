//! One user's machine, for one test.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use abide_sys::{self as sys, Signal};
use serde_json::Value;
use tempfile::TempDir;

use crate::model::Model;
use crate::{Agent, Http, PATIENCE, agents, eventually, is_alive, network};

/// Stands in for the user's shell, and reads their profile but none of this machine's.
const LOGIN_SHELL: &str =
    "#!/bin/sh\n. \"$HOME/.profile\"\nwhile [ \"$1\" != -c ]; do shift; done\nexec /bin/sh \"$@\"\n";

pub struct Sandbox {
    pub model: Model,
    /// The user's home directory.
    pub home: PathBuf,
    pub project: PathBuf,
    /// The environment of the user's commands.
    pub env: BTreeMap<String, String>,
    root: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Running {
    pub child: Child,
    outputs: [tempfile::NamedTempFile; 2],
}

impl Sandbox {
    /// Takes the calling thread to a network of its own, so a sandbox is used on the thread that made it.
    pub fn new(abide: impl AsRef<Path>, agent: Agent) -> Self {
        agents::install();
        network::isolate();
        Self::in_this_network(abide, agent)
    }

    /// For a process that has been [isolated](crate::isolate) as a whole, with the agents installed.
    pub fn in_this_network(abide: impl AsRef<Path>, agent: Agent) -> Self {
        let root = tempfile::Builder::new().prefix("abide-").tempdir_in("/tmp").unwrap();
        let dir = |name: &str| {
            fs::create_dir_all(root.path().join(name)).unwrap();
            root.path().join(name).canonicalize().unwrap()
        };
        let (home, project, bin, model) = (dir("home"), dir("home/project"), dir("bin"), Model::start());
        symlink(abide, bin.join("abide")).unwrap();
        let env = [
            ("HOME", home.display().to_string()),
            ("ABIDE_HOME", home.join("abide").display().to_string()),
            ("TMPDIR", dir("tmp").display().to_string()),
            ("PATH", format!("{}:/usr/bin:/bin", bin.display())),
            ("SHELL", bin.join("login").display().to_string()),
            ("LANG", "C.UTF-8".into()),
        ];
        let mut sandbox =
            Self { model, home, project, env: env.map(|(name, value)| (name.into(), value)).into(), root };
        sandbox.script("login", LOGIN_SHELL);
        symlink(agents::node(), bin.join("node")).unwrap();
        sandbox.install(agent);
        sandbox
    }

    /// Puts an agent on the `PATH`, set up to use the stand-in.
    pub fn install(&mut self, agent: Agent) {
        symlink(agent.program(), self.root.path().join("bin").join(agent.name())).unwrap();
        self.env.extend(agent.seal(self));
        self.write_profile(|_| true);
    }

    /// Has the login shell export those of the user's variables that `keep` names.
    pub fn write_profile(&self, keep: impl Fn(&str) -> bool) {
        let exports = self
            .env
            .iter()
            .filter(|(name, _)| keep(name))
            .map(|(name, value)| format!("export {name}='{value}'\n"));
        self.write("../.profile", &exports.collect::<String>());
    }

    /// Puts a program on the `PATH`, in place of any of that name.
    pub fn script(&self, name: &str, text: &str) -> PathBuf {
        let path = self.root.path().join("bin").join(name);
        let _ = fs::remove_file(&path);
        // Written by a child, since a file that any thread here has open cannot be run.
        let mut writer = Command::new("/bin/sh")
            .args(["-c", "cat > \"$0\""])
            .arg(&path)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        writer.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(writer.wait().unwrap().success());
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn abide_home(&self) -> PathBuf {
        self.env["ABIDE_HOME"].clone().into()
    }

    /// Writes a file, by a path from the project.
    pub fn write(&self, path: impl AsRef<Path>, content: &str) {
        let path = self.project.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap_or_default()
    }

    pub fn trust_project(&self) {
        self.configure("[projects.'~/project']\ntrusted = true");
    }

    pub fn configure(&self, toml: &str) {
        self.write(self.abide_home().join("config.toml"), toml);
    }

    /// A program as the user would run it in the project.
    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(&self.project).stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program("abide", args)
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        Running::start(&mut self.command(args))
    }

    #[track_caller]
    pub fn abide(&self, args: &[&str]) -> Ran {
        self.spawn(args).finish()
    }

    /// The output of a command that has to succeed, without its last newline.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.abide(args).ok()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(args)).unwrap()
    }

    /// Starts a thread, and returns its id.
    #[track_caller]
    pub fn start(&self, prompt: &str) -> String {
        self.ok(&["run", "--detach", prompt])
    }

    #[track_caller]
    pub fn show(&self, thread: &str) -> Value {
        self.json(&["show", thread, "--json", "--all"])
    }

    /// The API of the running host, on its port.
    pub fn http(&self) -> Http {
        let address =
            self.json(&["host", "status", "--json"])["url"].as_str().unwrap().replace("http://", "");
        let token = format!("Bearer {}", self.read(self.abide_home().join("token")));
        Http { headers: vec![("Host".into(), address.clone()), ("Authorization".into(), token)], address }
    }

    /// Follows the running host's feed until the thread is as `holds` says, and returns it.
    #[track_caller]
    pub fn until(&self, thread: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let (http, began, mut page) = (self.http(), Instant::now(), Value::Null);
        for _ in
            http.events(&format!("/api/threads/{thread}/events")).take_while(|_| began.elapsed() < *PATIENCE)
        {
            page = http.get(&format!("/api/threads/{thread}?limit=1000&whole=true")).body;
            if holds(&page) {
                return page;
            }
        }
        panic!("the thread never got there: {page:#}");
    }

    /// Waits for a request, and returns its id.
    #[track_caller]
    pub fn request(&self, thread: &str) -> String {
        self.until(thread, |page| page["state"] == "waiting")["requests"][0]["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn answer(&self, thread: &str, words: &[&str]) {
        self.ok(&[&["answer", thread, "--request", &self.request(thread)], words].concat());
    }

    #[track_caller]
    pub fn host_pid(&self) -> u32 {
        self.json(&["host", "status", "--json"])["pid"].as_u64().unwrap() as u32
    }

    #[track_caller]
    pub fn agent_pid(&self, thread: &str) -> u32 {
        self.until(thread, |page| page["agent_pid"].is_u64())["agent_pid"].as_u64().unwrap() as u32
    }

    #[track_caller]
    pub fn keeper_pid(&self, thread: &str) -> u32 {
        sys::process(self.agent_pid(thread)).unwrap().parent
    }

    #[track_caller]
    pub fn kill_host(&self) {
        crate::kill(self.host_pid());
    }

    /// Has the next host that gets to `point`, with `subject` in hand, die there.
    pub fn crash_at(&self, point: &str, subject: &str) {
        self.write(self.abide_home().join("crash-at").join(point), subject);
    }

    pub fn has_crashed_at(&self, point: &str) -> bool {
        !self.abide_home().join("crash-at").join(point).exists()
    }

    /// All that this sandbox's commands have started, known by the scratch home in their environments.
    pub fn processes(&self) -> Vec<u32> {
        let home = format!("HOME={}", self.home.display());
        let pids = sys::processes().into_iter().map(|process| process.pid);
        pids.filter(|&pid| sys::describe(pid).environment.contains(&home)).collect()
    }

    /// Kills all of them at one stroke, as a power cut would, but for those `spared`.
    pub fn kill_everything(&self, spared: &[u32]) {
        let doomed = || self.processes().into_iter().filter(|pid| !spared.contains(pid)).collect::<Vec<_>>();
        // Frozen first, so that none sees another die.
        doomed().into_iter().for_each(|pid| sys::signal(pid, Signal::STOP));
        eventually("every process is gone", || {
            let doomed = doomed();
            doomed.iter().for_each(|&pid| sys::signal(pid, Signal::KILL));
            doomed.iter().for_each(|&pid| eventually("a killed process is gone", || !is_alive(pid)));
            doomed.is_empty()
        });
    }

    pub fn gate(&self, name: &str) -> Gate {
        let path = self.project.join(format!("{name}.fifo"));
        assert!(self.program("mkfifo", &[path.to_str().unwrap()]).status().unwrap().success());
        // Held open for writing, so that a reader waits for a line instead of seeing the end.
        Gate { fifo: File::options().read(true).write(true).open(&path).unwrap(), name: name.into(), path }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.kill_everything(&[]);
        if std::thread::panicking() {
            eprintln!("host.log:\n{}", self.read(self.abide_home().join("host.log")));
        }
    }
}

/// A shell command that lasts until the test lets it end, and logs how far each run of it got.
pub struct Gate {
    name: String,
    path: PathBuf,
    fifo: File,
}

impl Gate {
    pub fn command(&self) -> String {
        let name = &self.name;
        format!("echo began >> {name}.log; head -n 1 {name}.fifo; echo ended >> {name}.log")
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.path.with_extension("log")).unwrap_or_default()
    }

    pub fn await_begun(&self) {
        eventually("the command runs", || self.log().contains("began"));
    }

    pub fn open(&self) {
        writeln!(&self.fifo, "through").unwrap();
    }
}

impl Running {
    /// Its output goes to files, which no process that it leaves behind can keep it waiting on.
    pub fn start(command: &mut Command) -> Self {
        let outputs = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let child = command
            .stdout(outputs[0].reopen().unwrap())
            .stderr(outputs[1].reopen().unwrap())
            .spawn()
            .unwrap();
        Self { child, outputs }
    }

    pub fn with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut running = Self::start(command.stdin(Stdio::piped()));
        // A command that has seen too much stops reading.
        let _ = running.child.stdin.take().unwrap().write_all(input);
        running
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        fs::read_to_string(&self.outputs[0]).unwrap()
    }

    #[track_caller]
    pub fn finish(mut self) -> Ran {
        eventually("the command exits", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.outputs.map(|output| fs::read_to_string(output).unwrap());
        Ran { code: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout.strip_suffix('\n').unwrap_or(&self.stdout).into()
    }

    /// Asserts the exit status, and that stderr holds each of `words`.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &[&str]) {
        assert_eq!(self.code, code, "{self:#?}");
        words.iter().for_each(|word| assert!(self.stderr.contains(word), "no {word:?} in {self:#?}"));
    }
}
