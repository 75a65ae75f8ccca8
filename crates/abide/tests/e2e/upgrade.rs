//! The last release works for a while, and is then replaced by this build. `cargo xtask test` builds that release,
//! and runs these tests with its path in `RELEASED_ABIDE`.

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::model::{Hold, Step, bash, delegate, text};
use testkit::{Agent, Sandbox};

use crate::daily::{runs, sh};
use crate::fixtures::assert_includes;
use crate::{ABIDE, items, outline};

/// A user who has the release installed, and a repository with one commit.
struct Installation {
    sandbox: Sandbox,
    bin: TempDir,
}

/// All that the release showed of a thread.
struct Shown {
    thread: String,
    responses: Value,
    diff: String,
    hits: Value,
}

impl Installation {
    fn of_release() -> Self {
        let bin = tempfile::tempdir().unwrap();
        let sandbox = Sandbox::new(bin.path().join("abide"), Agent::Claude);
        sandbox.write("../.claude/settings.json", r#"{"permissions": {"allow": ["Bash"]}}"#);
        sandbox.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.test\n");
        sh(&sandbox, "git init; echo one > a; git add .; git commit -m first");

        let installation = Self { sandbox, bin };
        installation
            .install(&std::env::var("RELEASED_ABIDE").expect("`cargo xtask test` sets RELEASED_ABIDE"));
        assert_ne!(installation.sandbox.ok(&["--version"]), format!("abide {}", abide_api::VERSION));
        installation
    }

    fn install(&self, program: &str) {
        sh(&self.sandbox, &format!("cd '{}'; cp '{program}' new; mv new abide", self.bin.path().display()));
    }

    /// Has a thread with an attachment change a file in each of two responses, and then stops the host.
    fn work(&self, args: &[&str]) -> Shown {
        let sandbox = &self.sandbox;
        sandbox.write("../note", "attached");
        runs(sandbox, "echo xylophone | tee -a a");
        let thread = sandbox.ok(&[&["run", "--detach", "--attach", "../note", "add a word"], args].concat());
        sandbox.ok(&["wait", &thread]);
        runs(sandbox, "echo new > b");
        sandbox.ok(&["send", &thread, "add a file"]);

        let shown = Shown {
            responses: sandbox.show(&thread)["responses"].clone(),
            diff: sandbox.ok(&["diff", &thread]),
            hits: sandbox.json(&["search", "--json", "xylophone"]),
            thread,
        };
        assert!(shown.diff.contains("+xylophone") && shown.diff.contains("+new"), "{}", shown.diff);
        assert_ne!(shown.hits, json!([]));
        sandbox.ok(&["host", "stop"]);
        shown
    }

    /// The agent's own history is removed first, so its model remembers only through abide's copy.
    #[track_caller]
    fn assert_whole(&self, shown: &Shown) {
        let sandbox = &self.sandbox;
        let thread = &shown.thread;
        sh(sandbox, "rm -r ~/.claude/projects");
        assert_includes(&sandbox.show(thread)["responses"], &shown.responses, "responses");
        assert_eq!(sandbox.ok(&["diff", thread]), shown.diff);
        let mut hits = shown.hits.clone();
        // The release had no such fields.
        hits[0]["rewound"] = false.into();
        hits[0]["in_title"] = false.into();
        assert_eq!(sandbox.json(&["search", "--json", "xylophone"]), hits);
        assert_eq!(sh(sandbox, "cat $ABIDE_HOME/attachments/*/*/note"), "attached");
        sandbox.ok(&["check"]);

        runs(sandbox, "echo later > c");
        sandbox.ok(&["send", thread, "add another"]);
        let conversation = sandbox.model.last().conversation();
        assert!(conversation.contains("xylophone") && !conversation.contains("recap"), "{conversation}");
        let diff = sandbox.ok(&["diff", thread]);
        assert!(diff.contains("+xylophone") && diff.contains("+later"), "{diff}");
        assert_eq!(sandbox.show(thread)["responses"].as_array().unwrap().len(), 3);
        sandbox.ok(&["check"]);
    }
}

#[test]
#[ignore = "needs a build of the last release"]
fn a_home_of_the_release_opens_whole() {
    let installation = Installation::of_release();
    let shown = installation.work(&["--worktree"]);

    installation.install(ABIDE);
    installation.sandbox.ok(&["check"]);
    installation.sandbox.ok(&["backup", "../saved"]);

    installation.assert_whole(&shown);
    installation.sandbox.abide(&["archive", &shown.thread]).fails(0, &["it has uncommitted changes"]);
}

#[test]
#[ignore = "needs a build of the last release"]
fn a_backup_of_the_release_restores_whole() {
    let installation = Installation::of_release();
    let shown = installation.work(&[]);
    installation.sandbox.ok(&["backup", "../saved"]);
    sh(&installation.sandbox, "rm -r $ABIDE_HOME");

    installation.install(ABIDE);
    installation.sandbox.ok(&["restore", "../saved"]);

    installation.assert_whole(&shown);
}

#[test]
#[ignore = "needs a build of the last release"]
fn agents_under_the_releases_keepers_carry_on_and_go_on_delegating() {
    let installation = Installation::of_release();
    let sandbox = &installation.sandbox;
    let scout = Hold::default();
    let wait = || Step::Tool("mcp__abide__wait_subagents", json!({}));
    sandbox.model.replies([text("Sending."), delegate("scout", "claude")]).replies([wait()]);
    sandbox.model.replies_as("scout", [text("Looking. "), scout.step(), text("By the chimney.")]);
    let thread = &sandbox.start("find the leak");
    scout.await_reached();
    sandbox.until(thread, |thread| items(thread).any(|item| item["title"] == "Wait for subagents"));
    let agent = sandbox.agent_pid(thread);
    let keeper = sandbox.keeper_pid(thread);

    installation.install(ABIDE);
    sandbox.ok(&["host", "restart"]);
    let status = sandbox.json(&["host", "status", "--json"]);
    assert_eq!(status["version"], abide_api::VERSION);
    assert_eq!(status["kept_alive"].as_array().unwrap().len(), 2);

    // The old `abide mcp` finishes the call that it was making, and then spawns a child through the new host.
    sandbox.model.replies([delegate("roofer", "claude")]).replies([wait()]);
    sandbox.model.replies_as("roofer", [text("Mended.")]);
    sandbox.model.replies([bash("echo dry >> a")]).replies([text("All dry.")]);
    scout.release();

    assert_eq!(sandbox.ok(&["wait", thread]), "All dry.");
    let conversation = sandbox.model.last().conversation();
    assert_eq!(conversation.matches("By the chimney.").count(), 1);
    assert_eq!(conversation.matches("Mended.").count(), 1);
    assert_eq!((sandbox.agent_pid(thread), sandbox.keeper_pid(thread)), (agent, keeper));
    assert!(!outline(&sandbox.show(thread)).iter().any(|line| line.starts_with("restart")));
    assert!(sandbox.ok(&["diff", thread]).ends_with("+dry"));
    sandbox.ok(&["check"]);
}
