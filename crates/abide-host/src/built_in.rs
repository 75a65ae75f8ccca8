//! The agents that need no configuration.

use abide_agents::{FolderRules, Protocol, folder_rules};

#[derive(Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    pub protocol: Protocol,
    /// The program has the agent's name, and takes these.
    pub args: &'static [&'static str],
    pub package: &'static str,
    /// The version that the tests run.
    pub tested: &'static str,
    pub folder_rules: &'static FolderRules,
}

/// With no choice made, a thread gets the first that is installed.
pub static BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        name: "claude",
        protocol: Protocol::Claude,
        args: &[],
        package: "@anthropic-ai/claude-code",
        tested: "2.1.358",
        folder_rules: &folder_rules::CLAUDE,
    },
    BuiltIn {
        name: "codex",
        protocol: Protocol::Codex,
        args: &[],
        package: "@openai/codex",
        tested: "0.177.4",
        folder_rules: &folder_rules::CODEX,
    },
    BuiltIn {
        name: "opencode",
        protocol: Protocol::OpenCode,
        args: &[],
        package: "opencode-ai",
        tested: "1.19.5",
        folder_rules: &folder_rules::OPENCODE,
    },
    BuiltIn {
        name: "gemini",
        protocol: Protocol::Acp,
        args: &["--acp"],
        package: "@google/gemini-cli",
        tested: "0.72.0",
        folder_rules: &folder_rules::GEMINI,
    },
];

/// This program itself, which is never a default.
pub const DEMO: &str = "demo";
