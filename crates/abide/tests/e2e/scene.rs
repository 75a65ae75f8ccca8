//! A thread with the real Claude Code, and the ways for its agent to die.

use std::path::{Path, PathBuf};

use abide_sys as sys;
use serde_json::{Value, json};
use testkit::model::{bash, text};
use testkit::{Gate, Sandbox, eventually, is_alive, kill};

use crate::{outline, sandbox};

pub const PROMPT: &str = "mend the roof";

#[derive(Clone, Copy, PartialEq)]
pub enum Death {
    Agent,
    Keeper,
    HostStop,
    /// The host, the keeper and the agent die at once. The agent's shells live on, as they do after any
    /// SIGKILL.
    Everything,
}

impl Death {
    /// Returns the transcript's name for the restart that follows this death.
    pub fn restart(self) -> &'static str {
        match self {
            Death::Agent | Death::Keeper => "agent restart",
            Death::HostStop => "server restart",
            Death::Everything => crate::reboot(),
        }
    }

    /// Returns the outline's line for a turn that was continued after this death.
    pub fn note(self) -> String {
        format!("restart: Continued after {}", self.restart())
    }

    /// Returns the outline's line for background work that this death cut off.
    pub fn background_note(self) -> String {
        format!("restart: Asked to restart background work after {}", self.restart())
    }

    /// Tells whether a keeper is still there to see the agent exit.
    pub fn is_seen(self) -> bool {
        matches!(self, Death::Agent | Death::HostStop)
    }
}

/// A thread whose first turn has left servers running, on purpose, in every way that people do.
pub struct Scene {
    pub sandbox: Sandbox,
    pub thread: String,
    pub death: Death,
    servers: Vec<u32>,
}

impl Scene {
    pub fn new(death: Death) -> Self {
        let sandbox = sandbox();
        let settings = json!({
            "permissions": {"allow": ["Bash"], "ask": ["Bash(touch *)"]},
            "hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "sh hook.sh"}]}]},
        });
        sandbox.write("../.claude/settings.json", &settings.to_string());
        sandbox.write("hook.sh", "");

        sandbox.write("serve.sh", "echo $$ >> servers; exec sleep 1000");
        let mut start_commands =
            vec!["nohup sh serve.sh >/dev/null 2>&1 &", "setsid -f sh serve.sh >/dev/null 2>&1;"];
        if Path::new("/usr/bin/tmux").exists() {
            start_commands.push("SHELL=/bin/sh tmux -S tmux.socket new -d 'sh serve.sh';");
        }
        sandbox.write("start.sh", &start_commands.join("\n"));

        sandbox.model.replies([bash("sh start.sh")]).replies([text("Serving.")]);
        let thread = sandbox.start("start the servers");
        sandbox.ok(&["wait", &thread]);
        eventually("the servers run", || sandbox.read("servers").lines().count() == start_commands.len());
        let servers = sandbox.read("servers").lines().map(|pid| pid.parse().unwrap()).collect();
        Self { sandbox, thread, death, servers }
    }

    /// Sends `PROMPT` as the thread's second message, and does not wait for the answer.
    pub fn send(&self) {
        self.sandbox.ok(&["send", &self.thread, "--detach", PROMPT]);
    }

    /// Waits until Claude Code has saved `text`, which it does a moment after printing it.
    pub fn await_saved(&self, text: &str) {
        let is_row = |line: &str| line.contains(text) && line.contains("\"parentUuid\"");
        eventually("it is saved", || {
            transcripts(&self.sandbox).iter().any(|path| self.sandbox.read(path).lines().any(is_row))
        });
    }

    /// Brings about the scene's death, and waits until a running host knows that the agent is gone.
    pub fn die(&self) {
        let sandbox = &self.sandbox;
        let thread = &self.thread;
        let host = sandbox.host_pid();
        let keeper = sandbox.keeper_pid(thread);
        let agent = sandbox.agent_pid(thread);

        match self.death {
            Death::Agent => kill(agent),
            Death::Keeper => kill(keeper),
            Death::HostStop => {
                sandbox.ok(&["host", "stop"]);
            }
            Death::Everything => {
                kill(host);
                kill(keeper);
            }
        }
        eventually("the agent is gone", || !is_alive(agent));

        sandbox.ok(&["host", "start"]);
        sandbox.until(thread, |thread| thread["agent_pid"] != agent);
    }

    /// Waits until the thread has settled, and checks what must hold after any death. Returns the thread, and
    /// the lines of its outline that follow the second message.
    #[track_caller]
    pub fn end(&self) -> (Value, Vec<String>) {
        self.sandbox.ok(&["wait", &self.thread]);
        self.sandbox.ok(&["check"]);
        assert!(
            self.servers.iter().all(|&pid| is_alive(pid)),
            "what a finished command left behind is the user's"
        );

        let conversation = self.sandbox.model.last().conversation();
        let unquoted_prompts =
            conversation.lines().filter(|line| line.contains(PROMPT) && !line.starts_with("> "));
        assert_eq!(unquoted_prompts.count(), 1, "{conversation}");
        assert!(conversation.contains("start the servers"), "the model remembers");

        let shown = self.sandbox.show(&self.thread);
        let lines = outline(&shown).split_off(4);
        assert_eq!(lines[0], format!("> {PROMPT}"));
        (shown, lines[1..].to_vec())
    }

    /// Checks that the model got exactly one briefing, and returns it.
    #[track_caller]
    pub fn briefing(&self) -> String {
        let requests = self.sandbox.model.requests();
        let mut briefings: Vec<_> = requests
            .iter()
            .map(|request| request.news())
            .filter(|news| news.contains("from abide"))
            .collect();
        assert_eq!(briefings.len(), 1, "{briefings:#?}");
        assert!(briefings[0].contains("NOT USER INPUT"));
        assert!(briefings[0].contains("no refusal"));
        briefings.remove(0)
    }

    /// Checks that the gate's command has been ended, and returns the notice which says that it outlived its
    /// agent. An agent that is ended gently leaves no command behind, so then there is no notice.
    pub fn ended(&self, gate: &Gate) -> Vec<String> {
        let runs_gate = |&pid: &u32| sys::describe(pid).command_line.contains(".fifo");
        assert!(!self.sandbox.processes().iter().any(runs_gate), "the command has been ended");
        assert_eq!(gate.log(), "began\n");

        if self.death == Death::HostStop {
            return Vec::new();
        }
        vec![format!("notice: Ended what the agent had left running: {}", gate.command())]
    }
}

/// Returns the paths of all that Claude Code keeps in its folder for each project.
pub fn transcripts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let Ok(projects) = std::fs::read_dir(sandbox.home.join(".claude/projects")) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for project in projects.flatten() {
        for file in std::fs::read_dir(project.path()).unwrap().flatten() {
            paths.push(file.path());
        }
    }
    paths
}

pub fn lines<const N: usize>(lines: [&str; N]) -> Vec<String> {
    lines.map(String::from).into()
}

/// Waits until Claude Code has saved `text` in a subagent's history.
pub fn await_saved_by_subagent(sandbox: &Sandbox, text: &str) {
    eventually("the subagent's history is saved", || {
        for transcript in transcripts(sandbox) {
            let subagents_dir = transcript.with_extension("").join("subagents");
            let Ok(files) = subagents_dir.read_dir() else { continue };
            for file in files.flatten() {
                let path = file.path();
                let is_history = path.extension().is_some_and(|extension| extension == "jsonl");
                if is_history && sandbox.read(&path).contains(text) {
                    return true;
                }
            }
        }
        false
    });
}
