//! An agent whose output is not what its protocol says.

use testkit::Agent;
use testkit::model::text;

use super::{ending, on_each_agent, sandbox};

on_each_agent!(one_that_dies_in_mid_line_at_every_start_is_named_with_its_last_words);

/// Runs the real agent behind a script that first prints noise and an unknown request. The script keeps all
/// that abide sends, which has to include an answer to that request.
fn survives_noise(agent: Agent) {
    let sandbox = sandbox(agent);
    let script = format!(
        r#"#!/bin/sh
printf 'Welcome!\n\377\376\n{{"method":"novel/news"}}\n{{"id":"asked","method":"novel/request"}}\n'
head -c 100000000 /dev/zero | tr '\0' x; echo
head -c 20000000 /dev/zero >&2
tee sent | '{}' "$@"
"#,
        agent.program().display()
    );
    sandbox.script(&agent.name(), &script);
    sandbox.model.replies([text("Hello.")]);

    let lines = ending(&sandbox, &sandbox.start("hi"));

    let skipped = lines.iter().filter(|line| line.starts_with("notice: Skipped a line"));
    assert_eq!(skipped.count(), 3, "{lines:#?}");
    let mut rest = lines[4..].to_vec();
    if matches!(agent, Agent::Codex | Agent::Gemini) {
        let declined = "notice: abide cannot show this request, and declined it: novel/request";
        assert_eq!(lines[3], declined);
        rest.remove(0);
    }
    assert_eq!(rest, ["message: Hello.", "= completed"]);
    let is_method_not_found = |line: &str| line.contains(r#""id":"asked""#) && line.contains("-32601");
    assert!(sandbox.read("sent").lines().any(is_method_not_found));
}

#[test]
fn codex() {
    survives_noise(Agent::Codex);
}

#[test]
fn gemini() {
    survives_noise(Agent::Gemini);
}

#[test]
fn opencodes_port_is_locked_and_its_password_and_keys_are_kept_off_the_disk() {
    let sandbox = sandbox(Agent::OpenCode);
    sandbox.model.replies([testkit::model::bash("env | grep SERVER_PASSWORD")]);

    let thread = &super::start(&sandbox, "full", "look");
    ending(&sandbox, thread);
    assert_eq!(
        sandbox.show(thread)["responses"][0]["items"][0]["output"],
        "OPENCODE_SERVER_PASSWORD=[masked]\n"
    );
    assert!(!crate::keeper_logs(&sandbox).contains("sk-dummy"));

    let server_pid = abide_sys::children(sandbox.agent_pid(thread))[0].pid;
    let command_line = abide_sys::describe(server_pid).command_line;
    let (_, port) = command_line.rsplit_once("--port=").unwrap();
    let address = format!("127.0.0.1:{port}");
    let without_password = testkit::Http { headers: vec![("Host".into(), address.clone())], address };
    assert_eq!(without_password.get("/session").status, 401);
}

fn one_that_dies_in_mid_line_at_every_start_is_named_with_its_last_words(agent: Agent) {
    let sandbox = sandbox(agent);
    sandbox.script(&agent.name(), "#!/bin/sh\nprintf '{\"id\":\"torn'; echo out of cheese >&2; exit 7\n");
    sandbox.abide(&["run", "go"]).fails(3, &["tried 3 times", "status 7", "out of cheese"]);
}
