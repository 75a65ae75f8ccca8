//! After a reboot, a thread has the environment that a new terminal would.

use testkit::model::{Hold, bash, text};
use testkit::{Agent, Running, Sandbox};

use super::{runs, sh};
use crate::{ABIDE, items, says, trusting_sandbox};

/// Starts a thread from a shell that has these variables besides the login shell's, and reboots in mid-turn.
fn reboot_in_mid_turn(sandbox: &Sandbox, variables: &[(&str, &str)]) -> String {
    let hold = Hold::default();
    sandbox.model.replies([text("Half "), hold.step()]);
    let mut run = sandbox.command(&["run", "--detach", "--mode", "ask", "go"]);
    let thread = Running::start(run.envs(variables.iter().copied())).finish().ok();
    sandbox.until(&thread, says("Half"));
    sandbox.kill_everything(&[]);
    thread
}

/// Starts the host as at boot, and returns what `command` prints when the thread's next agent runs it.
#[track_caller]
fn output_after_boot(sandbox: &Sandbox, thread: &str, command: &str) -> String {
    runs(sandbox, &format!("({command}) > ~/output"));
    sandbox.ok(&["host", "start"]);
    sandbox.ok(&["wait", thread]);
    sandbox.read("../output").trim().into()
}

fn a_key_that_the_agent_does_not_use_may_be_lost(agent: Agent) {
    let sandbox = Sandbox::new(ABIDE, agent);
    let others = [("STRIPE_API_KEY", "rk-0123456789"), ("SHOP_BASE_URL", "http://localhost:3000")];
    let thread = &reboot_in_mid_turn(&sandbox, &others);

    sandbox.ok(&["host", "start"]);

    sandbox.ok(&["wait", thread]);
}

#[test]
fn a_key_that_codex_does_not_use_may_be_lost() {
    a_key_that_the_agent_does_not_use_may_be_lost(Agent::Codex);
}

#[test]
fn a_key_that_opencode_does_not_use_may_be_lost() {
    a_key_that_the_agent_does_not_use_may_be_lost(Agent::OpenCode);
}

#[test]
fn a_key_that_gemini_does_not_use_may_be_lost() {
    a_key_that_the_agent_does_not_use_may_be_lost(Agent::Gemini);
}

#[test]
fn a_key_that_the_agents_settings_name_may_not_be_lost() {
    let sandbox = Sandbox::new(ABIDE, Agent::Codex);
    let settings = sandbox.read("../.codex/config.toml");
    sandbox.write("../.codex/config.toml", &settings.replace("STAND_IN_API_KEY", "WORK_LOGIN"));
    let thread = &reboot_in_mid_turn(&sandbox, &[("WORK_LOGIN", "sk-dummy-9876543210")]);

    sandbox.ok(&["host", "start"]);

    let paused = sandbox.until(thread, |thread| thread["state"] == "paused");
    assert!(paused["pause"]["text"].as_str().unwrap().contains("WORK_LOGIN"));
}

#[test]
fn what_chooses_a_way_to_sign_in_or_a_provider_may_not_be_lost() {
    for (agent, variable) in [
        (Agent::Gemini, ("ABIDE_AUTH_METHOD", "gemini-api-key")),
        (Agent::Claude, ("CLAUDE_CODE_USE_MANTLE", "0")),
    ] {
        let sandbox = Sandbox::new(ABIDE, agent);
        let thread = &reboot_in_mid_turn(&sandbox, &[variable]);

        sandbox.ok(&["host", "start"]);

        let paused = sandbox.until(thread, |thread| thread["state"] == "paused");
        assert!(paused["pause"]["text"].as_str().unwrap().contains(variable.0));
    }
}

#[test]
fn the_login_shells_path_comes_first_and_the_sessions_sockets_are_kept() {
    let sandbox = trusting_sandbox();
    sandbox.script("tool", "#!/bin/sh\necho real\n");
    sh(
        &sandbox,
        "mkdir ~/one-shell ~/run; touch ~/run/ssh; cd ~/one-shell; echo 'echo stale' > tool; cp tool extra; chmod +x *",
    );
    let home = sandbox.home.display();
    let path = format!("{home}/one-shell:{}", sandbox.env["PATH"]);
    let socket = format!("{home}/run/ssh");
    let runtime_dir = format!("{home}/run");
    let variables = [("PATH", &*path), ("SSH_AUTH_SOCK", &socket), ("XDG_RUNTIME_DIR", &runtime_dir)];
    let thread = &reboot_in_mid_turn(&sandbox, &variables);

    let output = output_after_boot(&sandbox, thread, "tool; extra; echo $SSH_AUTH_SOCK $XDG_RUNTIME_DIR");

    assert_eq!(output, format!("real\nstale\n{socket} {runtime_dir}"));
}

#[test]
fn a_start_up_file_may_hand_over_to_another_shell_or_to_something_else() {
    for (program, expected) in [("/bin/sh", "profile rc"), ("/bin/false", "profile")] {
        let mut sandbox = trusting_sandbox();
        let profile = sandbox.read("../.profile");
        sandbox.env.insert("SHELL".into(), "/bin/bash".into());
        let handing_over =
            format!("export ONE=profile\ncase $- in *i*) export TWO=rc; exec {program};; esac\n");
        sandbox.write("../.bash_profile", &(profile + &handing_over));
        let thread = &reboot_in_mid_turn(&sandbox, &[]);

        assert_eq!(output_after_boot(&sandbox, thread, "echo $ONE $TWO"), expected);
    }
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_login_shell_may_be_nushell() {
    let mut sandbox = trusting_sandbox();
    let mut settings = "$env.FROM_NU = 'yes'\n".to_owned();
    for (name, value) in &sandbox.env {
        settings += &format!("$env.{name} = '{value}'\n");
    }
    sandbox.write("../.config/nushell/env.nu", &settings);
    sandbox.env.insert("SHELL".into(), testkit::agents::nushell().display().to_string());
    let thread = &reboot_in_mid_turn(&sandbox, &[]);

    assert_eq!(output_after_boot(&sandbox, thread, "echo $FROM_NU"), "yes");
}

#[test]
fn a_tilde_in_an_agents_variables_is_the_home() {
    let sandbox = trusting_sandbox();
    sandbox.configure("[agents.claude]\nenv = { NOTES = '~/notes:~/more', URL = 'http://a/~b' }");
    runs(&sandbox, "echo $NOTES $URL > ~/output");

    sandbox.ok(&["run", "go"]);

    assert_eq!(
        sandbox.read("../output"),
        format!("{0}/notes:{0}/more http://a/~b\n", sandbox.home.display())
    );
}

#[test]
fn a_configuration_that_is_a_dangling_link_is_reported() {
    let sandbox = trusting_sandbox();
    sh(&sandbox, "mkdir -p ~/abide; ln -s ~/dotfiles/abide.toml ~/abide/config.toml");

    sandbox.abide(&["run", "go"]).fails(1, &["is a link to", "dotfiles/abide.toml", "remove the link"]);
}

#[test]
fn an_agent_that_stops_and_starts_the_host_is_told_to_restart_it_and_works_on() {
    let sandbox = trusting_sandbox();
    sandbox.model.replies([bash("abide host stop; abide host start")]).replies([bash("abide host restart")]);
    sandbox.model.replies([text("Done.")]);
    let thread = &sandbox.start("go");

    sandbox.ok(&["wait", thread]);

    let shown = sandbox.show(thread);
    let calls: Vec<_> = items(&shown).filter(|item| item["kind"] == "tool").collect();
    assert!(calls[0]["output"].as_str().unwrap().contains("`abide host restart`"));
    assert_eq!(calls[1]["state"], "completed");
    assert!(items(&shown).all(|item| item["kind"] != "restart"));
}

#[test]
fn from_cron_the_agent_is_found_through_the_login_shell_or_the_error_says_where_it_looked() {
    let sandbox = crate::sandbox();
    let from_cron = |args: &[&str]| {
        let mut command = sandbox.program(ABIDE, args);
        Running::start(command.env("PATH", "/cron/bin:/usr/bin:/bin")).finish()
    };

    assert_eq!(from_cron(&["run", "go"]).ok(), "ack");
    let thread = sandbox.json(&["list", "--json"])[0]["id"].as_str().unwrap().to_owned();
    sandbox.ok(&["host", "stop"]);
    assert_eq!(from_cron(&["send", &thread, "more"]).ok(), "ack");

    let (login_dir, _) = sandbox.env["PATH"].split_once(':').unwrap();
    from_cron(&["run", "--agent", "codex", "go"]).fails(1, &["PATH", "/cron/bin", login_dir]);
    assert!(from_cron(&["exec", &thread, "--", "sh", "-c", "command -v claude"]).ok().starts_with(login_dir));

    // Another agent on the short `PATH` does not take the usual one's place.
    crate::daily::sh(&sandbox, "mkdir other; ln -s /bin/false other/codex");
    let path_with_codex = format!("{}/other:/usr/bin:/bin", sandbox.project.display());
    let mut run = sandbox.program(ABIDE, &["run", "go"]);
    assert_eq!(Running::start(run.env("PATH", path_with_codex)).finish().ok(), "ack");
}
