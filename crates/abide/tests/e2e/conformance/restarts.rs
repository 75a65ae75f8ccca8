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
    let (sandbox, hold) = (sandbox(agent), Hold::default());
    let gate = sandbox.gate("work");
    sandbox
        .model
        .replies([text("One two "), hold.step(), text("three."), bash(&gate.command())])
        .replies([text("Mended.")]);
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
    let (tool, request) = (
        format!("tool: {} [completed]", gate.command()),
        format!("request: Run {} [allowed]", gate.command()),
    );
    assert_eq!(
        lines,
        ["> mend the roof", "message: One two three.", &tool, &request, "message: Mended.", "= completed"]
    );
    assert_eq!((sandbox.agent_pid(thread), sandbox.model.requests().len()), (pid, 2));
    assert_eq!(gate.log(), "began\nended\n");
}

/// A thread with one finished turn, which has left a server running on purpose.
struct Site {
    sandbox: Sandbox,
    thread: String,
    server: u32,
}

impl Site {
    fn new(agent: Agent) -> Self {
        let sandbox = sandbox(agent);
        sandbox.write("start.sh", "setsid -f sh -c 'echo $$ > server; exec sleep 1000' >/dev/null 2>&1 </dev/null; until [ -s server ]; do :; done");
        sandbox.model.replies([bash("sh start.sh")]).replies([text("Serving.")]);
        // Codex's sandbox ends all that a command started, and Claude Code refuses `full` to root.
        let thread = start(&sandbox, if agent == Agent::Codex { "full" } else { "ask" }, "start the server");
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

    /// The outline of the second response, less any notice of commands that were ended.
    #[track_caller]
    fn end(&self) -> Vec<String> {
        let mut lines = ending(&self.sandbox, &self.thread);
        assert!(is_alive(self.server), "what a finished command left behind is the user's");
        let conversation = self.sandbox.model.last().conversation();
        let unlabelled = conversation.lines().filter(|line| line.contains(PROMPT) && !line.starts_with("> "));
        assert!(conversation.contains(PROMPT) && unlabelled.count() <= 1, "{conversation}");
        assert!(conversation.contains("start the server"), "the model remembers: {conversation}");
        // A message that was never saved is just sent again.
        assert!(conversation.matches("That was no refusal").count() <= 1, "{conversation}");
        lines.retain(|line| !line.starts_with("notice: Ended what"));
        lines.split_off(1 + lines.iter().position(|line| line.ends_with(PROMPT)).unwrap())
    }

    fn cut_off_command(&self, restart: &str, die: impl FnOnce()) {
        let gate = self.sandbox.gate("work");
        self.sandbox.model.replies([bash(&gate.command())]).replies([text("Mended.")]);
        self.send();
        self.sandbox.answer(&self.thread, &["allow"]);
        gate.await_begun();
        crate::await_seen(&self.sandbox, |_| true);
        die();

        let (tool, request) = (
            format!("tool: {} [interrupted]", gate.command()),
            format!("request: Run {} [allowed]", gate.command()),
        );
        assert_eq!(
            self.end(),
            [
                &tool,
                &request,
                &format!("restart: Continued after {restart}"),
                "message: Mended.",
                "= completed"
            ]
        );
        assert!(
            self.sandbox
                .model
                .last()
                .news()
                .contains(&format!("check before you repeat it:\n> {}", gate.command()))
        );
        assert!(!runs_gate(&self.sandbox) && gate.log() == "began\n", "the command has been ended");
    }
}

fn runs_gate(sandbox: &Sandbox) -> bool {
    sandbox.processes().iter().any(|&pid| sys::describe(pid).command_line.contains(".fifo"))
}

fn the_agent_is_killed_mid_text(agent: Agent) {
    let (site, hold) = (Site::new(agent), Hold::default());
    site.sandbox.model.replies([text("Half way "), hold.step()]).replies([text("Mended.")]);
    site.send();
    site.sandbox.until(&site.thread, says("Half way"));
    // Only the process that was started, which may be a launcher that leaves the real one alive.
    kill(site.sandbox.agent_pid(&site.thread));
    assert_eq!(
        site.end(),
        [
            "message: Half way  [interrupted]",
            "restart: Continued after agent restart",
            "message: Mended.",
            "= completed"
        ]
    );
}

fn the_agent_is_killed_mid_command(agent: Agent) {
    let site = Site::new(agent);
    site.cut_off_command("agent restart", || site.kill_agent());
}

fn everything_is_killed_mid_command(agent: Agent) {
    let site = Site::new(agent);
    site.cut_off_command("server restart", || {
        site.sandbox.kill_everything(&[site.server]);
        site.sandbox.ok(&["host", "start"]);
    });
}

fn the_host_is_stopped_mid_command(agent: Agent) {
    let site = Site::new(agent);
    site.cut_off_command("server restart", || drop(site.sandbox.ok(&["host", "stop"])));
}

fn the_agent_is_killed_at_an_approval(agent: Agent) {
    cut_off_approval(&Site::new(agent), "agent restart", Site::kill_agent);
}

fn the_host_is_stopped_at_an_approval(agent: Agent) {
    cut_off_approval(&Site::new(agent), "server restart", |site| {
        drop(["stop", "start"].map(|verb| site.sandbox.ok(&["host", verb])))
    });
}

fn cut_off_approval(site: &Site, restart: &str, die: fn(&Site)) {
    site.sandbox
        .model
        .replies([bash("echo once >> made")])
        .replies([bash("echo once >> made")])
        .replies([text("Mended.")]);
    site.send();
    site.sandbox.request(&site.thread);
    die(site);
    site.sandbox.answer(&site.thread, &["allow"]);

    let (asked, note) =
        ("request: Run echo once >> made [allowed]", &format!("restart: Continued after {restart}"));
    let [cut_off, ran] =
        ["interrupted", "completed"].map(|state| format!("tool: echo once >> made [{state}]"));
    assert_eq!(site.end(), [&cut_off, asked, note, &ran, asked, "message: Mended.", "= completed"]);
    assert_eq!(site.sandbox.read("made"), "once\n");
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
    let _ = std::fs::remove_dir_all(sandbox.abide_home().join("histories"));

    sandbox.abide(&["send", thread, PROMPT]).fails(3, &["no longer has this conversation's history"]);
    sandbox.ok(&["continue", thread]);
    assert_eq!(sandbox.ok(&["wait", thread]), "Mended.");
    assert!(["by the chimney", PROMPT].iter().all(|words| sandbox.model.last().news().contains(words)));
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
    eventually("the command has ended", || !runs_gate(&sandbox));
    let stopped = outline(&sandbox.show(thread));
    assert_eq!(
        (&stopped[1], &stopped[3..]),
        (&format!("tool: {} [interrupted]", gate.command()), &["= stopped".to_owned()][..])
    );
    assert_eq!(sandbox.model.requests().len(), 1);
    sandbox.ok(&["continue", thread]);
    assert_eq!(
        ending(&sandbox, thread)[4..],
        ["> second", "message: Second.", "= completed", "> third", "message: Third.", "= completed"]
    );
}
