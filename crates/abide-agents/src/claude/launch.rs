//! Claude Code's command line and environment.

use serde_json::json;

use super::Claude;
use super::modes::its_mode;
use super::transcript::ARCHIVE;
use crate::delegation::{SERVER, TIMEOUT_MS};
use crate::protocol::Facts;
use crate::{EndBy, Feature, Launch, Output, Record, Setup};

pub const FACTS: Facts = Facts {
    launch,
    own_modes: &["auto", "dontAsk"],
    features: Feature::ALL,
    routes_by,
    set_for_children: &SET_FOR_CHILDREN,
    sign_in_check: Some((&["auth", "status"], SIGN_IN)),
    archive: Some(ARCHIVE),
};

pub(super) const SIGN_IN: &str = "run `claude auth login`, or set ANTHROPIC_API_KEY";

const SET_FOR_CHILDREN: [&str; 14] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_PID",
];

const ARGS: [&str; 10] = [
    "-p",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--replay-user-messages",
    "--forward-subagent-text",
    "--permission-prompt-tool",
    "stdio",
    // The task list's tools are off until they are named.
    "--allowedTools=TaskCreate,TaskUpdate,TaskList",
];

const ENV: [(&str, &str); 3] = [
    ("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1"),
    ("CLAUDE_CODE_STARTUP_FAILURE_RESULTS", "1"),
    // Its own way of continuing hides from the model the commands that were cut off.
    ("CLAUDE_CODE_RESUME_INTERRUPTED_TURN", "0"),
];

fn routes_by(variable: &str) -> bool {
    let is_anthropics = variable.starts_with("ANTHROPIC_") && !variable.contains("MODEL");
    let clouds = ["BEDROCK", "VERTEX", "FOUNDRY"];
    is_anthropics
        || variable.strip_prefix("CLAUDE_CODE_USE_").is_some_and(|cloud| clouds.contains(&cloud))
        || matches!(variable, "CLAUDE_CODE_OAUTH_TOKEN" | "CLAUDE_CONFIG_DIR" | "AWS_BEARER_TOKEN_BEDROCK")
}

fn launch(setup: &Setup) -> Launch {
    let settings = setup.settings;
    let mode = settings.mode.as_ref().map(abide_core::model::Mode::name).map(its_mode);
    // Rules go in a file, since they quote commands and a command line is public.
    let rules_file = setup.scratch.join("claude-settings.json");
    let mut allow = [&settings.rules[..], &[format!("Read(/{}/**)", setup.attachments.display())]].concat();
    allow.extend(setup.tools.map(|_| format!("mcp__{SERVER}")));

    let mut args = Vec::from(ARGS.map(String::from));
    args.push(format!("--settings={}", rules_file.display()));
    args.push(
        setup.session.map_or_else(|| format!("--session-id={}", setup.seed), |id| format!("--resume={id}")),
    );
    args.extend(mode.map(|mode| format!("--permission-mode={mode}")));
    args.extend(settings.model.as_ref().map(|model| format!("--model={model}")));
    args.extend(settings.effort.as_ref().map(|effort| format!("--effort={effort}")));

    let mut files = vec![(rules_file, json!({"permissions": {"allow": allow}}).to_string())];
    if let Some([command, rest @ ..]) = setup.tools {
        let server = json!({"command": command, "args": rest, "alwaysLoad": true, "timeout": TIMEOUT_MS});
        let file = setup.scratch.join("claude-mcp.json");
        args.push(format!("--mcp-config={}", file.display()));
        files.push((file, json!({"mcpServers": {SERVER: server}}).to_string()));
    }
    let mut claude = Claude {
        has_tools: setup.tools.is_some(),
        seed: setup.seed.into(),
        dir: setup.surroundings.dir.into(),
        projects: ARCHIVE
            .root_for(setup.surroundings.env, setup.surroundings.dir)
            .join(ARCHIVE.transcripts.0),
        session: setup.session.unwrap_or(setup.seed).into(),
        mode: mode.map(Into::into),
        ..Claude::default()
    };
    let mut handshake = Output::default();
    claude.greet(&mut handshake);
    Launch {
        bridge: None,
        args,
        env: ENV.map(|(name, value)| (name.into(), value.into())).into(),
        files,
        // Closing stdin does not stop its work, and SIGINT records a refusal that the user never made.
        end_by: EndBy::Sigterm,
        record: Record::Claude(Box::new(claude)),
        handshake,
    }
}
