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
    /// Host, keeper and agent at once. The agent's shells live on, as they do after any SIGKILL.
    Everything,
}

impl Death {
    pub fn restart(self) -> &'static str {
        if matches!(self, Death::Agent | Death::Keeper) { "agent restart" } else { "server restart" }
    }

    pub fn note(self) -> String {
        format!("restart: Continued after {}", self.restart())
    }

    pub fn background_note(self) -> String {
        format!("restart: Asked to restart background work after {}", self.restart())
    }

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
        let mut starts =
            vec!["nohup sh serve.sh >/dev/null 2>&1 &", "setsid -f sh serve.sh >/dev/null 2>&1;"];
        starts.extend(
            Path::new("/usr/bin/tmux")
                .exists()
                .then_some("SHELL=/bin/sh tmux -S tmux.socket new -d 'sh serve.sh';"),
        );
        sandbox.write("start.sh", &starts.join("\n"));
        sandbox.model.replies([bash("sh start.sh")]).replies([text("Serving.")]);
        let thread = sandbox.start("start the servers");
        sandbox.ok(&["wait", &thread]);
        eventually("the servers run", || sandbox.read("servers").lines().count() == starts.len());
        let servers = sandbox.read("servers").lines().map(|pid| pid.parse().unwrap()).collect();
        Self { sandbox, thread, death, servers }
    }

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

    pub fn die(&self) {
        let (sandbox, thread) = (&self.sandbox, &self.thread);
        let (host, keeper, agent) =
            (sandbox.host_pid(), sandbox.keeper_pid(thread), sandbox.agent_pid(thread));
        match self.death {
            Death::Agent => kill(agent),
            Death::Keeper => kill(keeper),
            Death::HostStop => drop(sandbox.ok(&["host", "stop"])),
            Death::Everything => [host, keeper].into_iter().for_each(kill),
        }
        eventually("the agent is gone", || !is_alive(agent));
        sandbox.ok(&["host", "start"]);
        sandbox.until(thread, |thread| thread["agent_pid"] != agent);
    }

    /// The thread once it has settled, and its outline from the second message on.
    #[track_caller]
    pub fn end(&self) -> (Value, Vec<String>) {
        self.sandbox.ok(&["wait", &self.thread]);
        self.sandbox.ok(&["check"]);
        assert!(
            self.servers.iter().all(|&pid| is_alive(pid)),
            "what a finished command left behind is the user's"
        );
        let conversation = self.sandbox.model.last().conversation();
        let unlabelled = conversation.lines().filter(|line| line.contains(PROMPT) && !line.starts_with("> "));
        assert_eq!(unlabelled.count(), 1, "{conversation}");
        assert!(conversation.contains("start the servers"), "the model remembers");
        let shown = self.sandbox.show(&self.thread);
        let lines = outline(&shown).split_off(4);
        assert_eq!(lines[0], format!("> {PROMPT}"));
        (shown, lines[1..].to_vec())
    }

    /// The one briefing that the model got.
    #[track_caller]
    pub fn briefing(&self) -> String {
        let requests = self.sandbox.model.requests();
        let mut briefings: Vec<_> = requests
            .iter()
            .map(|request| request.news())
            .filter(|news| news.contains("from abide"))
            .collect();
        assert_eq!(briefings.len(), 1, "{briefings:#?}");
        assert!(briefings[0].contains("NOT USER INPUT") && briefings[0].contains("no refusal"));
        briefings.remove(0)
    }

    /// The notice that names a command which outlived its agent. An agent that is ended gently leaves none.
    pub fn ended(&self, gate: &Gate) -> Vec<String> {
        let is_running = |&pid: &u32| sys::describe(pid).command_line.contains(".fifo");
        assert!(!self.sandbox.processes().iter().any(is_running), "the command has been ended");
        assert_eq!(gate.log(), "began\n");
        let notice = format!("notice: Ended what the agent had left running: {}", gate.command());
        Vec::from_iter((self.death != Death::HostStop).then_some(notice))
    }
}

pub fn transcripts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let projects = std::fs::read_dir(sandbox.home.join(".claude/projects")).into_iter().flatten().flatten();
    projects
        .flat_map(|project| std::fs::read_dir(project.path()).unwrap().flatten().map(|file| file.path()))
        .collect()
}

pub fn lines<const N: usize>(lines: [&str; N]) -> Vec<String> {
    lines.map(String::from).into()
}

/// Waits until Claude Code has saved `text` in a subagent's history.
pub fn await_saved_by_subagent(sandbox: &Sandbox, text: &str) {
    let files = || {
        transcripts(sandbox)
            .into_iter()
            .flat_map(|path| path.with_extension("").join("subagents").read_dir())
            .flatten()
            .flatten()
    };
    eventually("the subagent's history is saved", || {
        files().any(|file| {
            file.path().extension().is_some_and(|end| end == "jsonl")
                && sandbox.read(file.path()).contains(text)
        })
    });
}
