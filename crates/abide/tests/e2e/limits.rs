//! Each limit is tested at its value and past it. The limits of delegation are tested with delegation.

use std::fs::File;

use serde_json::json;
use testkit::Running;
use testkit::model::Hold;

use crate::{outline, sandbox, says};

#[test]
fn a_message_has_4_mib_of_text() {
    let sandbox = sandbox();
    let run = |bytes: usize| {
        let mut command = sandbox.command(&["run", "--agent=demo", "--detach"]);
        Running::with_input(&mut command, &vec![b'x'; bytes]).finish()
    };

    run((4 << 20) + 1).fails(2, &["4 MiB", "attach"]);
    run(64 << 20).fails(2, &["4 MiB"]);

    let thread = &run(4 << 20).ok();
    sandbox.until(thread, says("demo agent"));
    assert_eq!(sandbox.show(thread)["responses"][0]["prompt"].as_str().unwrap().len(), 4 << 20);
}

#[test]
fn a_message_has_20_attachments_of_32_mib() {
    let sandbox = sandbox();
    let run = |count: usize, bytes: u64| {
        File::create(sandbox.project.join("big")).unwrap().set_len(bytes).unwrap();
        let mut args = vec!["run", "--detach", "hi"];
        args.extend(vec!["--attach=big"; count]);
        sandbox.abide(&args)
    };

    run(1, (32 << 20) + 1).fails(2, &["big", "32 MiB"]);
    run(21, 1).fails(2, &["at most 20"]);
    assert_eq!(sandbox.ok(&["list", "--json"]), "[]");

    let thread = &run(20, 32 << 20).ok();
    assert_eq!(sandbox.ok(&["wait", thread]), "ack");
    let news = sandbox.model.last().news();
    let paths = news.lines().filter_map(|line| line.strip_prefix("Attached file: "));
    let sizes: Vec<_> = paths.map(|path| std::fs::metadata(path).unwrap().len()).collect();
    assert_eq!(sizes, [32 << 20; 20]);
}

#[test]
fn a_queue_has_1000_messages() {
    let sandbox = sandbox();
    let hold = Hold::default();
    sandbox.model.replies([hold.step()]);
    let thread = &sandbox.start("go");
    let http = sandbox.http();
    hold.await_reached();

    let path = format!("/api/threads/{thread}/messages");
    for number in 1..=1000 {
        let reply = http.call("POST", &path, &json!({"prompt": number.to_string()}));
        assert!(reply.status < 300, "{reply:?}");
    }
    sandbox.abide(&["send", thread, "--detach", "one more"]).fails(1, &["1000", "remove some"]);

    sandbox.kill_host();
    let queue = sandbox.show(thread)["queue"].as_array().unwrap().clone();
    let numbers = queue.iter().map(|message| message["text"].as_str().unwrap().parse::<u32>().unwrap());
    assert!(numbers.eq(1..=1000));
}

#[test]
fn an_agents_line_has_256_mib() {
    let sandbox = sandbox();
    // Ahead of the real agent, the script prints frames that are padded to a given length.
    let print_line_of = |bytes: usize| {
        let frame = r#"{"type":"from_the_future"}"#;
        format!("printf '{frame}'; head -c {} /dev/zero | tr '\\0' ' '; echo", bytes - frame.len())
    };
    let lines = [print_line_of(256 << 20), print_line_of((256 << 20) + 1)].join("\n");
    let claude = testkit::Agent::Claude.program();
    sandbox.script("claude", &format!("#!/bin/sh\n{lines}\nexec '{}' \"$@\"\n", claude.display()));

    let thread = sandbox.json(&["run", "--json", "hi"]);

    let notice = "notice: Skipped a line from claude: it has 257 MiB, over the limit of 256 MiB.";
    assert_eq!(outline(&thread), ["> hi", notice, "message: ack", "= completed"]);
}
