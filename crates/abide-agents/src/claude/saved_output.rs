//! Claude Code saves a long output in a file, and gives its model only the start. The user gets the whole.

use std::path::{Component, Path};

use serde_json::Value;

use super::Claude;
use crate::adapter::Files;

/// How a preview starts, and the words in it that come before the file's path.
const PREVIEWS: [(&str, &str); 2] =
    [("<persisted-output>", "Full output saved to: "), ("Error: result (", "Output has been saved to ")];

impl Claude {
    /// Returns the whole output, if `text` is only a preview and the file can be read.
    pub(super) fn saved_output(&self, text: &str, details: &Value, files: &dyn Files) -> Option<String> {
        match details["persistedOutputPath"].as_str() {
            Some(path) => files.read_output(Path::new(path)),
            None => files.read_output(self.file_named_in(text)?),
        }
    }

    /// Only a command's result has the path in a field. Any tool can print what looks like a preview, so the path
    /// in one counts only if it is where Claude Code saves outputs.
    fn file_named_in<'a>(&self, text: &'a str) -> Option<&'a Path> {
        let (_, before_path) = PREVIEWS.iter().find(|(start, _)| text.starts_with(start))?;
        let (_, rest) = text.split_once(before_path)?;
        let path = Path::new(rest.lines().next()?.trim_end_matches('.'));
        let goes_up = path.components().any(|component| component == Component::ParentDir);
        let is_saved_output =
            path.starts_with(&self.transcripts_dir) && path.parent()?.ends_with("tool-results");
        if is_saved_output && !goes_up { Some(path) } else { None }
    }
}
