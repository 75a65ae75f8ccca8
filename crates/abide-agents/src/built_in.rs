//! The list of the agents that need no configuration.

use crate::accounts::FindAccountVariables;
use crate::capabilities::Program;
use crate::folder::FolderRules;
use crate::history_reader::HistoryKind;
use crate::protocol::Protocol;
use crate::{claude, codex, gemini, opencode};

#[derive(Debug)]
pub struct BuiltIn {
    /// The name of the agent, which is also that of its program.
    pub name: &'static str,
    pub protocol: Protocol,
    /// The arguments that its program takes.
    pub args: &'static [&'static str],
    /// The npm package that installs it.
    pub package: &'static str,
    /// The version that the tests run.
    pub tested: &'static str,
    pub folder_rules: &'static FolderRules,
    pub history: HistoryKind,
    pub account_variables: FindAccountVariables,
}

/// With no choice made, a thread gets the first that is installed.
pub static BUILT_IN: [BuiltIn; 4] = [
    BuiltIn::new(claude::PROGRAM, Protocol::Claude, HistoryKind::Claude),
    BuiltIn::new(codex::PROGRAM, Protocol::Codex, HistoryKind::Codex),
    BuiltIn::new(opencode::PROGRAM, Protocol::OpenCode, HistoryKind::OpenCode),
    BuiltIn::new(gemini::PROGRAM, Protocol::Acp, HistoryKind::Gemini),
];

impl BuiltIn {
    const fn new(program: Program, protocol: Protocol, history: HistoryKind) -> Self {
        let Program { name, args, package, tested, folder_rules, account_variables } = program;
        Self { name, protocol, args, package, tested, folder_rules, history, account_variables }
    }
}
