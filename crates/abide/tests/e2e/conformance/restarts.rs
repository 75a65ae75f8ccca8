//! The host's death, the agent's, and the user's stop.

use abide_sys::{self as sys, Signal};
use testkit::model::{Hold, bash, text};
use testkit::{Agent, Sandbox, eventually, is_alive, kill};

use super::{ending, on_each_agent, sandbox, start};
use crate::{outline, says};

const PROMPT: &str = "mend the roof";

on_each_agent!(
    the_host_is_killed_mid_text_at_an_approval_and_mid_command,
    the_agent_is_killed_mid_text,
    the_agent_is_killed_mid_command,
    the_agent_is_killed_at_an_approval,
    the_host_is_stopped_at_an_approval,
    everything_is_killed_mid_command,
    the_host_is_stopped_mid_command,
    a_lost_history_pauses_and_goes_on_from_a_recap,
    a_stop_ends_the_command_and_holds_the_queue,
);

fn the_host_is_killed_mid_text_at_an_approval_and_mid_command(agent: Agent) {
    let sandbox = sandbox(agent);
    let hold = Hold::default();
    let gate = sandbox.gate("work");
    sandbox.model.replies([text("One two "), hold.step(), text("three."), bash(&gate.command())]);
    sandbox.model.replies([text("Mended.")]);
    let thread = &sandbox.start(PROMPT);
    let pid = sandbox.agent_pid(thread);

    sandbox.until(thread, says("One two"));
    sandbox.kill_host();
    hold.release();
    sandbox.ok(&["host", "start"]);

    sandbox.request(thread);
    sandbox.kill_host();
    sandbox.ok(&["host", "start"]);
    sandbox.answer(thread, &["allow"]);

    gate.await_begun();
    sandbox.kill_host();
    gate.open();

    let lines = ending(&sandbox, thread);
    let tool = format!("tool: {} [completed]", gate.command());
    let request = format!("request: Run {} [allowed]", gate.command());
    assert_eq!(
        lines,
        ["> mend the roof", "message: One two three.", &tool, &request, "message: Mended.", "= completed"]
    );
    assert_eq!(sandbox.agent_pid(thread), pid);
    assert_eq!(sandbox.model.requests().len(), 2);
    assert_eq!(gate.log(), "began\nended\n");
}

/// A thread with one finished turn, which has left a server running on purpose.
struct ServingThread {
    sandbox: Sandbox,
    thread: String,
    server: u32,
}

impl ServingThread {
    fn new(agent: Agent) -> Self {
        let sandbox = sandbox(agent);
        sandbox.write(
            "start.sh",
            "setsid -f sh -c 'echo $$ > server; exec sleep 1000' >/dev/null 2>&1 </dev/null; until [ -s server ]; do :; done",
        );
        sandbox.model.replies([bash("sh start.sh")]).replies([text("Serving.")]);

        // Codex's sandbox ends all that a command started, and Claude Code refuses `full` to root.
        let mode = if agent == Agent::Codex { "full" } else { "ask" };
        let thread = start(&sandbox, mode, "start the server");
        if agent != Agent::Codex {
            sandbox.answer(&thread, &["allow"]);
        }
        sandbox.ok(&["wait", &thread]);

        let server = sandbox.read("server").trim().parse().unwrap();
        Self { sandbox, thread, server }
    }

    fn send(&self) {
        self.sandbox.ok(&["send", &self.thread, "--detach", "--mode", "ask", PROMPT]);
    }

    fn kill_agent(&self) {
        let pid = self.sandbox.agent_pid(&self.thread);
        sys::signal_group(pid, Signal::KILL);
        self.sandbox.until(&self.thread, |thread| thread["agent_pid"] != pid);
    }

    /// Waits until the thread has completed, and checks what must hold after any death. Returns the outline
    /// of the second response, less any notice of commands that were ended.
    #[track_caller]
    fn end(&self) -> Vec<String> {
        let mut lines = ending(&self.sandbox, &self.thread);
        assert!(is_alive(self.server), "what a finished command left behind is the user's");

        let conversation = self.sandbox.model.last().conversation();
        let unquoted_prompts =
            conversation.lines().filter(|line| line.contains(PROMPT) && !line.starts_with("> "));
        assert!(conversation.contains(PROMPT), "{conversation}");
        assert!(unquoted_prompts.count() <= 1, "{conversation}");
        assert!(conversation.contains("start the server"), "the model remembers: {conversation}");
        // A message that was never saved is just sent again.
        assert!(conversation.matches("That was no refusal").count() <= 1, "{conversation}");

        lines.retain(|line| !line.starts_with("notice: Ended what"));
        let prompt_index = lines.iter().position(|line| line.ends_with(PROMPT)).unwrap();
        lines.split_off(prompt_index + 1)
    }

    /// Calls `die` in the middle of a command, and checks that the turn goes on after the named `restart`.
    fn cut_off_command(&self, restart: &str, die: impl FnOnce()) {
        let gate = self.sandbox.gate("work");
        self.sandbox.model.replies([bash(&gate.command())]).replies([text("Mended.")]);

        self.send();
        self.sandbox.answer(&self.thread, &["allow"]);
        gate.await_begun();
        crate::await_seen(&self.sandbox, |_| true);
        die();

        let tool = format!("tool: {} [interrupted]", gate.command());
        let request = format!("request: Run {} [allowed]", gate.command());
        let note = format!("restart: Continued after {restart}");
        assert_eq!(self.end(), [&tool, &request, &note, "message: Mended.", "= completed"]);
        let warning = format!("check before you repeat it:\n> {}", gate.command());
        assert!(self.sandbox.model.last().news().contains(&warning));
        assert!(!is_gate_running(&self.sandbox), "the command has been ended");
        assert_eq!(gate.log(), "began\n", "the command has been ended");
    }
}

fn is_gate_running(sandbox: &Sandbox) -> bool {
    sandbox.processes().iter().any(|&pid| sys::describe(pid).command_line.contains(".fifo"))
}

fn the_agent_is_killed_mid_text(agent: Agent) {
    let serving = ServingThread::new(agent);
    let hold = Hold::default();
    serving.sandbox.model.replies([text("Half way "), hold.step()]).replies([text("Mended.")]);
    serving.send();
    serving.sandbox.until(&serving.thread, says("Half way"));

    // This kills only the process that was started, which may be a launcher that leaves the real agent alive.
    kill(serving.sandbox.agent_pid(&serving.thread));

    assert_eq!(
        serving.end(),
        [
            "message: Half way  [interrupted]",
            "restart: Continued after agent restart",
            "message: Mended.",
            "= completed"
        ]
    );
}

fn the_agent_is_killed_mid_command(agent: Agent) {
    let serving = ServingThread::new(agent);
    serving.cut_off_command("agent restart", || serving.kill_agent());
}

fn everything_is_killed_mid_command(agent: Agent) {
    let serving = ServingThread::new(agent);
    serving.cut_off_command(crate::reboot(), || {
        serving.sandbox.kill_everything(&[serving.server]);
        serving.sandbox.ok(&["host", "start"]);
    });
}

fn the_host_is_stopped_mid_command(agent: Agent) {
    let serving = ServingThread::new(agent);
    serving.cut_off_command("server restart", || {
        serving.sandbox.ok(&["host", "stop"]);
    });
}

fn the_agent_is_killed_at_an_approval(agent: Agent) {
    cut_off_approval(&ServingThread::new(agent), "agent restart", ServingThread::kill_agent);
}

fn the_host_is_stopped_at_an_approval(agent: Agent) {
    cut_off_approval(&ServingThread::new(agent), "server restart", |serving| {
        serving.sandbox.ok(&["host", "stop"]);
        serving.sandbox.ok(&["host", "start"]);
    });
}

/// Calls `die` while an approval is open, and checks that the command runs once after the named `restart`.
fn cut_off_approval(serving: &ServingThread, restart: &str, die: fn(&ServingThread)) {
    serving.sandbox.model.replies([bash("echo once >> made")]);
    serving.sandbox.model.replies([bash("echo once >> made")]);
    serving.sandbox.model.replies([text("Mended.")]);

    serving.send();
    serving.sandbox.request(&serving.thread);
    die(serving);
    serving.sandbox.answer(&serving.thread, &["allow"]);

    let expected = [
        "tool: echo once >> made [interrupted]",
        "request: Run echo once >> made [allowed]",
        &format!("restart: Continued after {restart}"),
        "tool: echo once >> made [completed]",
        "request: Run echo once >> made [allowed]",
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(serving.end(), expected);
    assert_eq!(serving.sandbox.read("made"), "once\n");
}

fn a_lost_history_pauses_and_goes_on_from_a_recap(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.model.replies([text("The leak is by the chimney.")]).replies([text("Mended.")]);
    let thread = &sandbox.start("find the leak");
    sandbox.ok(&["wait", thread]);
    sandbox.ok(&["host", "stop"]);

    let history = match agent {
        Agent::Claude => ".claude/projects",
        Agent::Codex => ".codex/sessions",
        Agent::OpenCode => ".local/share/opencode",
        Agent::Gemini => ".gemini/tmp",
    };
    std::fs::remove_dir_all(sandbox.home.join(history)).unwrap();
    // This folder is missing if abide has made no copy of a history.
    std::fs::remove_dir_all(sandbox.machine_home().join("histories")).ok();

    sandbox.abide(&["send", thread, PROMPT]).fails(3, &["no longer has this conversation's history"]);
    sandbox.ok(&["continue", thread]);
    assert_eq!(sandbox.ok(&["wait", thread]), "Mended.");
    assert!(sandbox.model.last().news().contains("by the chimney"));
    assert!(sandbox.model.last().news().contains(PROMPT));
}

fn a_stop_ends_the_command_and_holds_the_queue(agent: Agent) {
    let sandbox = sandbox(agent);
    let gate = sandbox.gate("work");
    sandbox.model.replies([bash(&gate.command())]).replies([text("Second.")]).replies([text("Third.")]);
    let thread = &sandbox.start(PROMPT);
    sandbox.answer(thread, &["allow"]);
    gate.await_begun();

    sandbox.ok(&["send", thread, "--detach", "second"]);
    sandbox.ok(&["send", thread, "--detach", "third"]);
    sandbox.ok(&["stop", thread]);

    sandbox.abide(&["wait", thread]).fails(1, &["stopped"]);
    eventually("the command has ended", || !is_gate_running(&sandbox));
    let stopped = outline(&sandbox.show(thread));
    assert_eq!(stopped[1], format!("tool: {} [interrupted]", gate.command()));
    assert_eq!(stopped[3..], ["= stopped"]);
    assert_eq!(sandbox.model.requests().len(), 1);

    sandbox.ok(&["continue", thread]);
    assert_eq!(
        ending(&sandbox, thread)[4..],
        ["> second", "message: Second.", "= completed", "> third", "message: Third.", "= completed"]
    );
}
