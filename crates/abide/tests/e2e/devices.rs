//! What the host does for a browser: the app's files, signing in, and looking around.

use serde_json::json;
use testkit::{Http, Sandbox};

use crate::sandbox;

/// Pairs a device, and checks that the code works only once and that the token is not stored. Returns the
/// device's id and a client that is signed in as the device.
fn pair(sandbox: &Sandbox, http: &Http) -> (String, Http) {
    let printed = sandbox.ok(&["pair"]);
    let (_, from_code) = printed.split_once("#pair=").unwrap();
    let code = from_code.lines().next().unwrap();
    let stranger = http.with("Authorization", "");
    let body = json!({"code": code, "name": "Phone"});
    let device = stranger.call("POST", "/api/devices", &body).body;

    let again = stranger.call("POST", "/api/devices", &body);
    assert_eq!(again.status, 401);
    assert_eq!(again.body["hint"], "run `abide pair` for a new one");
    let token = device["token"].as_str().unwrap();
    assert!(!sandbox.read(sandbox.abide_home().join("devices.json")).contains(token));

    let id = device["id"].as_str().unwrap().to_owned();
    let signed_in = http.with("Authorization", &format!("Bearer {token}"));
    (id, signed_in)
}

#[test]
fn a_device_works_over_a_restart_until_it_is_revoked_which_ends_its_streams() {
    let sandbox = sandbox();
    sandbox.ok(&["host", "start"]);
    let (id, phone) = pair(&sandbox, &sandbox.http());

    sandbox.ok(&["host", "restart"]);
    assert_eq!(phone.get("/api/devices").body[0]["current"], true);
    assert!(sandbox.ok(&["devices"]).starts_with(&format!("{id}  Phone")));

    let events = phone.events("/api/events");
    sandbox.ok(&["devices", "--revoke", &id]);
    let (last_event, _) = events.last().unwrap();
    assert_eq!(last_event, "refused");
    assert_eq!(phone.get("/api/threads").status, 401);
}

#[test]
fn a_device_gets_neither_a_threads_variables_nor_a_command_with_them() {
    let sandbox = sandbox();
    let thread = sandbox.ok(&["run", "--detach", "--agent", "demo", "go"]);
    let (_, phone) = pair(&sandbox, &sandbox.http());
    let environment = format!("/api/threads/{thread}/environment");

    assert_eq!(sandbox.http().get(&environment).status, 200);
    assert_eq!(phone.get(&environment).status, 403);
    assert_eq!(phone.call("POST", &format!("/api/threads/{thread}/handover"), &json!({})).status, 403);
    let upgrading = phone.with("Upgrade", "abide-command");
    let ran = upgrading.call("POST", &format!("/api/threads/{thread}/exec"), &json!({"command": ["env"]}));
    assert_eq!(ran.status, 403);
}

#[test]
fn the_public_url_is_let_in_and_no_other_name() {
    let sandbox = sandbox();
    sandbox.configure("public_url = 'https://Desk.example.test:443/'");
    assert!(sandbox.ok(&["pair"]).contains('▀'));
    assert!(sandbox.ok(&["pair"]).contains("\nhttps://desk.example.test/#pair="));

    let http = sandbox.http();
    let status = |host, origin| http.with("Host", host).with("Origin", origin).get("/api/threads").status;
    assert_eq!(status("desk.example.test", "https://desk.example.test"), 200);
    assert_eq!(status(&http.address, "https://desk.example.test"), 200, "a proxy may rewrite the name");
    assert_eq!(status("desk.example.test", "http://desk.example.test"), 403);
    assert_eq!(status("other.example.test", "https://desk.example.test"), 403);
}

#[test]
fn abide_alone_opens_a_link_that_no_command_line_holds() {
    let mut sandbox = sandbox();
    let browser = sandbox.script("browser", "#!/bin/sh\n{ echo \"$@\"; cat \"$1\"; } > seen; mv seen opened");
    sandbox.env.insert("BROWSER".into(), browser.display().to_string());

    let link = sandbox.ok(&[]).split_whitespace().last().unwrap().to_owned();
    testkit::eventually("the browser has run", || !sandbox.read("opened").is_empty());

    let opened = sandbox.read("opened");
    let (arguments, page) = opened.split_once('\n').unwrap();
    assert!(link.contains("/#pair="), "{opened}");
    assert!(page.contains(&link), "{opened}");
    assert!(!arguments.contains("pair"), "{opened}");
}

#[test]
fn an_agent_may_not_pair() {
    let sandbox = crate::trusting_sandbox();
    sandbox.model.replies([testkit::model::bash("abide pair; abide")]);
    sandbox.ok(&["run", "go"]);
    assert_eq!(sandbox.model.last().news().matches("an agent may not sign a browser in").count(), 2);
}

#[test]
fn folders_and_files_are_listed_less_what_git_ignores() {
    let sandbox = sandbox();
    for file in ["src/Cart.js", "src/cart/index.js", "docs/my cart.md", "dist/cart.js", ".git/cart"] {
        sandbox.write(file, "");
    }
    sandbox.write(".gitignore", "dist\n");
    sandbox.ok(&["host", "start"]);
    let http = sandbox.http();

    assert_eq!(
        http.get("/api/folders?path=~/project").body["folders"],
        json!(["dist", "docs", "src", ".git"])
    );
    assert_eq!(
        http.get("/api/files?dir=~/project&q=CART").body["files"],
        json!(["src/Cart.js", "docs/my cart.md", "src/cart/index.js"])
    );
    assert_eq!(http.get("/api/folders?path=/no/such").status, 400);
}

#[test]
fn an_archived_thread_is_stopped_and_listed_apart_until_it_is_sent_to() {
    let sandbox = sandbox();
    let hold = testkit::model::Hold::default();
    sandbox.model.replies([hold.step()]);
    let thread = &sandbox.start("go");
    hold.await_reached();

    sandbox.ok(&["rename", thread, "The roof"]);
    sandbox.ok(&["archive", thread]);
    sandbox.until(thread, |thread| thread["settled"] == "stopped" && thread["agent_pid"].is_null());
    assert_eq!(sandbox.json(&["list", "--json"]), json!([]));
    assert_eq!(sandbox.json(&["list", "--json", "--archived"])[0]["title"], "The roof");

    sandbox.ok(&["send", thread, "again"]);
    assert_eq!(sandbox.json(&["list", "--json"])[0]["unread"], true);
    sandbox.http().call("POST", &format!("/api/threads/{thread}/seen"), &json!(null));
    assert_eq!(sandbox.json(&["list", "--json"])[0]["unread"], false);
    sandbox.ok(&["check"]);
}
