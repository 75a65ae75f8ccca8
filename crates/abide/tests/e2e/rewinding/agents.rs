//! The model really forgets, on each agent.

use serde_json::json;
use testkit::model::{Hold, Step, bash, subagent, text};
use testkit::{Agent, Running};

use super::{assert_model_knows, dir_of, files_in, project, prompts, second_response, start};
use crate::conformance::on_each_agent;
use crate::daily::sh;
use crate::says;

const CHANGES: &str = "echo more >> a; rm b first; mkdir sub; ln -s ../a sub/link; chmod +x a # plum";
const FIRST: [&str; 2] = ["marmalade", "Answer one."];
const SECOND: [&str; 3] = ["quince", "plum", "Answer two."];

on_each_agent!(
    a_shell_commands_changes_are_rewound_and_brought_back,
    a_response_that_went_on_over_a_reboot_is_rewound,
    a_fork_outlives_its_origin,
);

/// Turns each named function into a module with one test for each agent whose sessions abide forks and imports.
macro_rules! on_each_native_agent {
    ($($test:ident),*) => {$(
        mod $test {
            use testkit::Agent;
            #[test] fn claude() { super::$test(Agent::Claude) }
            #[test] fn codex() { super::$test(Agent::Codex) }
            #[test] fn opencode() { super::$test(Agent::OpenCode) }
        }
    )*};
}

on_each_native_agent!(
    a_rewind_goes_back_past_a_compaction,
    a_subagents_work_is_rewound,
    an_imported_conversation_is_rewound_alone
);

fn a_shell_commands_changes_are_rewound_and_brought_back(agent: Agent) {
    let sandbox = &project(agent);
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    second_response(sandbox, thread, CHANGES);
    let after = files_in(sandbox, ".");
    assert_ne!(before, after);

    assert!(sandbox.ok(&["rewind", thread]).ends_with("quince"));

    assert_eq!(files_in(sandbox, "."), before);
    let conversation = assert_model_knows(sandbox, thread, &FIRST, &SECOND);
    assert_eq!(conversation.contains("<recap>"), agent == Agent::Gemini);
    assert_eq!(prompts(sandbox, thread), ["marmalade", "what now"]);

    sandbox.ok(&["rewind", thread, "--undo"]);

    assert_eq!(files_in(sandbox, "."), after);
    let conversation = assert_model_knows(sandbox, thread, &[&FIRST[..], &SECOND].concat(), &["<recap>"]);
    assert_eq!(conversation.matches("what now").count(), 1);
    assert_eq!(prompts(sandbox, thread), ["marmalade", "quince", "what now"]);
}

fn a_response_that_went_on_over_a_reboot_is_rewound(agent: Agent) {
    let sandbox = &project(agent);
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    let hold = Hold::default();
    sandbox.model.replies([bash(CHANGES)]).replies([text("Half "), hold.step()]);
    sandbox.ok(&["send", thread, "--detach", "quince"]);
    sandbox.until(thread, says("Half"));
    sandbox.kill_everything(&[]);
    sandbox.model.replies([bash("echo late > late")]).replies([text("Answer two.")]);
    sandbox.ok(&["host", "start"]);
    sandbox.ok(&["wait", thread]);
    sandbox.kill_everything(&[]);

    sandbox.ok(&["rewind", thread]);
    sandbox.kill_everything(&[]);

    assert_eq!(files_in(sandbox, "."), before);
    assert_model_knows(sandbox, thread, &FIRST, &[&SECOND[..], &["cut off"]].concat());
}

fn a_rewind_goes_back_past_a_compaction(agent: Agent) {
    let sandbox = &project(agent);
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    second_response(sandbox, thread, CHANGES);
    sandbox.model.replies([text("The gist.")]);
    sandbox.ok(&["send", thread, "/compact"]);
    sandbox.ok(&["send", thread, "damson"]);

    sandbox.ok(&["rewind", thread]);
    assert_model_knows(sandbox, thread, &["The gist."], &["damson", "<recap>"]);
    sandbox.ok(&["rewind", thread, "--to", "2"]);

    assert_eq!(files_in(sandbox, "."), before);
    assert_model_knows(sandbox, thread, &FIRST, &[&SECOND[..], &["The gist.", "<recap>"]].concat());
}

/// Over ACP it has no `/compress`, but it compacts by itself before a message once its context is half full.
#[test]
fn a_rewind_goes_back_past_gemini_clis_compaction() {
    let sandbox = &project(Agent::Gemini);
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    sandbox.model.replies([bash(CHANGES)]).replies([Step::ContextUsed(900_000), text("Answer two.")]);
    sandbox.ok(&["send", thread, "quince"]);
    assert_model_knows(sandbox, thread, &["The gist."], &FIRST);
    let after = files_in(sandbox, ".");
    assert_ne!(before, after);
    sandbox.model.replies([bash("echo late > late")]);
    sandbox.ok(&["send", thread, "damson"]);
    assert_eq!(sandbox.read("late"), "late\n");

    sandbox.ok(&["rewind", thread]);
    assert_eq!(files_in(sandbox, "."), after);
    assert_model_knows(sandbox, thread, &["<recap>", "marmalade", "quince"], &["damson"]);
    sandbox.ok(&["rewind", thread, "--to", "2"]);

    assert_eq!(files_in(sandbox, "."), before);
    assert_model_knows(sandbox, thread, &FIRST, &[&SECOND[..], &["The gist."]].concat());
}

/// Its subagent runs inside one call, and nothing marks that one's requests. So all the replies are in one script.
#[test]
fn the_work_of_gemini_clis_subagent_is_rewound() {
    let sandbox = &project(Agent::Gemini);
    // Over ACP it starts a subagent only in its own mode `yolo`, which it has only in a folder that it trusts.
    let trusted = json!({sandbox.project.to_str().unwrap(): "TRUST_FOLDER"});
    sandbox.write("../.gemini/trustedFolders.json", &trusted.to_string());
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    let task = json!({"agent_name": "generalist", "prompt": "You are scout."});
    let report = json!({"result": {"response": "By the chimney."}});
    sandbox.model.replies([Step::Tool("invoke_agent", task)]);
    sandbox.model.replies([bash(CHANGES)]).replies([Step::Tool("complete_task", report)]);
    sandbox.model.replies([text("Answer two.")]);
    assert_eq!(sandbox.ok(&["send", thread, "quince"]), "Answer two.");
    let parents = sandbox.model.last().conversation();
    assert!(parents.contains("By the chimney.") && !parents.contains(CHANGES), "{parents}");
    assert_ne!(files_in(sandbox, "."), before);

    sandbox.ok(&["rewind", thread]);

    assert_eq!(files_in(sandbox, "."), before);
    assert_model_knows(sandbox, thread, &FIRST, &[&SECOND[..], &["scout", "chimney"]].concat());
}

fn a_subagents_work_is_rewound(agent: Agent) {
    let sandbox = &project(agent);
    let thread = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    let hold = Hold::default();
    sandbox.model.replies([subagent("scout", true)]).replies([text("Answer two.")]).replies([text("Heard.")]);
    sandbox
        .model
        .replies_as("scout", [hold.step(), bash(CHANGES)])
        .replies_as("scout", [text("By the chimney.")]);
    sandbox.ok(&["send", thread, "--detach", "quince"]);
    sandbox.until(thread, |thread| thread["responses"][1]["state"] == "completed");
    hold.release();
    sandbox.until(thread, says("Heard."));
    sandbox.ok(&["wait", thread]);
    assert_ne!(files_in(sandbox, "."), before);

    // The third response is the one that the agent began by itself, on the subagent's report.
    sandbox.ok(&["rewind", thread, "--to", "3", "--conversation"]);
    assert_model_knows(sandbox, thread, &["quince", "Answer two."], &["Heard.", "<recap>"]);
    sandbox.ok(&["wait", thread]);
    sandbox.ok(&["rewind", thread, "--to", "2"]);

    assert_eq!(files_in(sandbox, "."), before);
    assert_model_knows(sandbox, thread, &FIRST, &[&SECOND[..], &["scout", "chimney", "<recap>"]].concat());
}

fn an_imported_conversation_is_rewound_alone(agent: Agent) {
    let sandbox = &project(agent);
    let (first, second): (&[&str], &[&str]) = match agent {
        Agent::Claude => (&["-p"], &["-p", "-c"]),
        Agent::Codex => (&["exec"], &["exec", "resume", "--last"]),
        _ => (&["run", "--title", "Jam"], &["run", "--continue"]),
    };
    sandbox.model.replies([text("Answer one.")]).replies([bash("ls # plum")]).replies([text("Answer two.")]);
    for (args, prompt) in [(first, "marmalade"), (second, "quince")] {
        Running::start(&mut sandbox.program(&agent.name(), &[args, &[prompt]].concat())).finish().ok();
    }
    let imported = sandbox.json(&["import", "--all", "--json"]);
    let thread = imported[0]["thread"].as_str().unwrap();

    sandbox.abide(&["rewind", thread]).fails(1, &["no snapshots", "response 2", "--conversation"]);
    sandbox.ok(&["rewind", thread, "--conversation"]);

    assert_model_knows(sandbox, thread, &FIRST, &[&SECOND[..], &["<recap>"]].concat());
    assert_eq!(sandbox.ok(&["import", "--all", "--json"]), "[]");
}

fn a_fork_outlives_its_origin(agent: Agent) {
    let sandbox = &project(agent);
    let origin = &start(sandbox, &[]);
    let before = files_in(sandbox, ".");
    second_response(sandbox, origin, CHANGES);
    let after = files_in(sandbox, ".");

    let fork = &sandbox.ok(&["fork", origin, "--at", "1"]);
    sandbox.ok(&["delete", origin]);

    assert_eq!(sandbox.show(fork)["forked_from"], **origin);
    let dir = dir_of(sandbox, fork);
    assert_eq!(files_in(sandbox, &dir), before);
    assert_eq!(sh(sandbox, "grep -rl quince ~/abide || true"), "");
    let conversation = assert_model_knows(sandbox, fork, &[FIRST[0], FIRST[1], "has been forked"], &SECOND);
    assert_eq!(conversation.contains("<recap>"), agent == Agent::Gemini);

    second_response(sandbox, fork, "echo mine > mine");
    assert_eq!(sandbox.read(format!("{dir}/mine")), "mine\n");
    assert_eq!(files_in(sandbox, "."), after);
}
