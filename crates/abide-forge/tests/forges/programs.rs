//! How `gh`, `curl` and the token's command are run. None of these cases needs a forge.

use std::net::TcpListener;

use abide_forge::Retry;
use testkit::eventually;

use crate::project::{assert_fails, connect_to, sandbox, wait};

fn table(address: &str, kind: &str, token_command: &str) -> String {
    format!("[forges.'{address}']\nkind = '{kind}'\ntoken_command = '{token_command}'")
}

#[test]
fn a_missing_program_or_token_is_named() {
    let mut sandbox = sandbox();
    sandbox.env.insert("PATH".into(), sandbox.project.display().to_string());
    let find =
        |table: &str| wait(connect_to(&sandbox, "http://127.0.0.1/owner/project", table).find("topic"));
    let check = |kind, token_command, words: &[&str]| {
        assert_fails(find(&table("127.0.0.1", kind, token_command)), Retry::Never, words);
    };
    check("github", "echo dummy", &["`gh` is not installed"]);
    check("gitea", "echo dummy", &["`curl` is not installed"]);
    check("gitea", "echo locked >&2; exit 1", &["`token_command`", "failed: locked"]);
    check("gitea", "read answer </dev/tty", &["`token_command`", "failed"]);
    check("gitea", "echo two words", &["printed no token"]);
    assert_fails(find("[forges.'127.0.0.1']\nkind = 'gitea'"), Retry::Never, &["no token", "token_command"]);
}

#[test]
fn the_token_is_in_no_argument_and_a_call_that_is_dropped_leaves_no_process() {
    let sandbox = sandbox();
    sandbox.script("curl", "#!/bin/sh\necho \"$@\" > \"$HOME/arguments\"\n/usr/bin/curl \"$@\"\nexit $?\n");
    let silent_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent_server.local_addr().unwrap().to_string();
    let table = table(&address, "gitea", "echo dummy-token");
    let forge = connect_to(&sandbox, &format!("http://{address}/owner/project"), &table);

    // The connection stays open to the end, so that curl has no reason of its own to exit.
    let _connection = wait(async {
        let accept = tokio::task::spawn_blocking(move || silent_server.accept().unwrap());
        tokio::select! {
            outcome = forge.find("topic") => panic!("{outcome:?}"),
            connection = accept => connection.unwrap(),
        }
    });
    let arguments = sandbox.read("../arguments");
    assert!(arguments.contains("--config") && !arguments.contains("dummy-token"), "{arguments}");
    eventually("the script and its curl are gone", || sandbox.processes().is_empty());
}
