//! What is particular to Gemini CLI, beyond the ACP that it speaks.

mod folder;

use crate::capabilities::Program;

pub const PROGRAM: Program = Program {
    name: "gemini",
    args: &["--acp"],
    package: "@google/gemini-cli",
    tested: "0.72.0",
    folder_rules: &folder::RULES,
};

/// Gemini CLI announces a change of mode as if its model had said this text, and the model can say the same.
pub fn announced_mode(text: &str) -> Option<&str> {
    text.strip_prefix("[MODE_UPDATE] ")
}
