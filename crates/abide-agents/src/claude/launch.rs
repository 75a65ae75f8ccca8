//! Claude Code's command line and environment.

use serde_json::json;

use super::control::INITIALIZE;
use super::modes::to_permission_mode;
use super::rules::permissions_json;
use super::transcript::{HOME, TRANSCRIPTS_DIR};
use super::wake_up_prompts::hooks_json;
use super::{Claude, folder};
use crate::accounts::AccountVariables;
use crate::adapter::Output;
use crate::capabilities::{Feature, Program, ProtocolFacts, SignInCheck};
use crate::delegation::{SERVER, TIMEOUT_MS};
use crate::launch::{EndBy, Launch, Setup};

pub const PROGRAM: Program = Program {
    name: "claude",
    args: &[],
    package: "@anthropic-ai/claude-code",
    tested: "2.1.358",
    folder_rules: &folder::RULES,
    account_variables: |_| AccountVariables { is_built_in: is_account_variable, configured: Vec::new() },
};

pub const FACTS: ProtocolFacts = ProtocolFacts {
    own_modes: &["auto", "dontAsk"],
    features: &[
        Feature::EnforcesModes,
        Feature::Steer,
        Feature::StopTurn,
        Feature::Effort,
        Feature::Questions,
        Feature::PlanApproval,
        Feature::ProjectRules,
        Feature::Subagents,
        Feature::Cost,
    ],
    set_for_children: &SET_FOR_CHILDREN,
    sign_in_check: Some(SignInCheck { args: &["auth", "status"], hint: SIGN_IN_HINT }),
};

pub(super) const SIGN_IN_HINT: &str = "run `claude auth login`, or set ANTHROPIC_API_KEY";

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

const ARGS: [&str; 12] = [
    "-p",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--verbose",
    "--include-partial-messages",
    "--include-hook-events",
    "--replay-user-messages",
    "--forward-subagent-text",
    "--permission-prompt-tool",
    "stdio",
    // The task list's tools are off until they are named.
    "--allowedTools=TaskCreate,TaskUpdate,TaskList",
    // These would move the work out of the thread's directory, where no snapshot sees it.
    "--disallowedTools=EnterWorktree,Agent(isolation:worktree)",
];

const ENV: [(&str, &str); 3] = [
    ("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1"),
    ("CLAUDE_CODE_STARTUP_FAILURE_RESULTS", "1"),
    // Its own way of continuing hides from the model the commands that were cut off.
    ("CLAUDE_CODE_RESUME_INTERRUPTED_TURN", "0"),
];

/// Each of these is chosen with the variable `CLAUDE_CODE_USE_NAME`.
const PROVIDERS: [&str; 7] =
    ["ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD", "BEDROCK", "FOUNDRY", "GATEWAY", "MANTLE", "VERTEX"];
const OTHER_ACCOUNT_VARIABLES: [&str; 4] = [
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CONFIG_DIR",
];

fn is_account_variable(variable: &str) -> bool {
    let is_anthropics = variable.starts_with("ANTHROPIC_") && !variable.contains("MODEL");
    let chooses_provider =
        variable.strip_prefix("CLAUDE_CODE_USE_").is_some_and(|name| PROVIDERS.contains(&name));
    is_anthropics || chooses_provider || OTHER_ACCOUNT_VARIABLES.contains(&variable)
}

pub fn launch(setup: &Setup) -> Launch<Box<Claude>> {
    let settings = setup.settings;
    let permission_mode = settings.mode.as_ref().map(to_permission_mode);
    let mut args = Vec::from(ARGS.map(String::from));
    let mut files = Vec::new();

    // Rules go in a file, since they quote commands and a command line is public.
    let rules_file = setup.scratch.join("claude-settings.json");
    args.push(format!("--settings={}", rules_file.display()));
    let own_settings = json!({"permissions": permissions_json(&allow_rules(setup)), "hooks": hooks_json()});
    files.push((rules_file, own_settings.to_string()));

    match setup.session {
        Some(session) => args.push(format!("--resume={session}")),
        None => args.push(format!("--session-id={}", setup.seed)),
    }
    if let Some(mode) = permission_mode {
        args.push(format!("--permission-mode={mode}"));
    }
    if let Some(model) = &settings.model {
        args.push(format!("--model={model}"));
    }
    if let Some(effort) = &settings.effort {
        args.push(format!("--effort={effort}"));
    }
    if let Some([command, rest @ ..]) = setup.tools {
        let server = json!({"command": command, "args": rest, "alwaysLoad": true, "timeout": TIMEOUT_MS});
        let servers_file = setup.scratch.join("claude-mcp.json");
        args.push(format!("--mcp-config={}", servers_file.display()));
        files.push((servers_file, json!({"mcpServers": {SERVER: server}}).to_string()));
    }

    let home = HOME.path(setup.surroundings.env, setup.surroundings.dir);
    let mut claude = Claude {
        has_tools: setup.tools.is_some(),
        seed: setup.seed.into(),
        dir: setup.surroundings.dir.into(),
        transcripts_dir: home.join(TRANSCRIPTS_DIR),
        session: setup.session.unwrap_or(setup.seed).into(),
        utc_offset_seconds: (setup.surroundings.utc_offset_seconds)(setup.surroundings.variable("TZ")),
        permission_mode: permission_mode.map(String::from),
        ..Claude::default()
    };
    let mut handshake = Output::default();
    claude.send_initialize(INITIALIZE, &mut handshake);
    claude.offer_to_show_held_messages(&mut handshake);
    Launch {
        bridge: None,
        args,
        env: ENV.map(|(name, value)| (name.into(), value.into())).into(),
        files,
        // Closing stdin does not stop its work, and SIGINT records a refusal that the user never made.
        end_by: EndBy::Sigterm,
        record: Box::new(claude),
        handshake,
    }
}

/// Besides what the user has allowed for the thread, it may read the attachments and use abide's own tools.
fn allow_rules(setup: &Setup) -> Vec<String> {
    let mut rules = setup.settings.rules.clone();
    rules.push(format!("Read(/{}/**)", setup.attachments.display()));
    if setup.tools.is_some() {
        rules.push(format!("mcp__{SERVER}"));
    }
    rules
}
