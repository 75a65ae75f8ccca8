//! Real prose and code: this repository's own.

use std::fs;

pub const PROMPT: usize = 200;
pub const ANSWER: usize = 1000;

/// At its end it starts again.
pub struct Prose {
    text: String,
    at: usize,
}

impl Prose {
    pub fn new() -> Self {
        let files =
            ["docs", "crates"].into_iter().flat_map(|dir| walkdir::WalkDir::new(dir).sort_by_file_name());
        let paths = files.map(|file| file.unwrap().into_path());
        let paths = paths.filter(|path| path.extension().is_some_and(|end| end == "rs" || end == "md"));
        Self { text: paths.map(|path| fs::read_to_string(path).unwrap()).collect(), at: 0 }
    }

    pub fn take(&mut self, bytes: usize) -> &str {
        let start = if self.at + bytes > self.text.len() { 0 } else { self.at };
        self.at = self.text.floor_char_boundary(start + bytes);
        &self.text[start..self.at]
    }

    /// Takes about this many bytes, which may be more than there are.
    pub fn take_many(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            text += self.take(100 * ANSWER);
        }
        text
    }
}
