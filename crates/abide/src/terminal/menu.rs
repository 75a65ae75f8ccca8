//! A short list of completions under an editor.

use super::style::{CYAN, DIM, PLAIN, paint};
use super::text::{columns, fit, pad};

const ROWS_SHOWN: usize = 8;

pub struct Menu {
    /// There is at least one.
    choices: Vec<Choice>,
    selected: usize,
    /// How many bytes before the cursor a choice takes the place of.
    pub replaced_bytes: usize,
}

pub struct Choice {
    pub label: String,
    pub description: String,
    pub insertion: String,
    /// Whether the insertion is a whole command, which Enter then carries out.
    pub is_whole_command: bool,
}

impl Menu {
    /// Returns `None` if there is nothing to choose.
    pub fn new(choices: Vec<Choice>, replaced_bytes: usize) -> Option<Self> {
        if choices.is_empty() { None } else { Some(Self { choices, selected: 0, replaced_bytes }) }
    }

    pub fn selected(&self) -> &Choice {
        &self.choices[self.selected]
    }

    /// Nothing changes if no choice has this label.
    pub fn select(&mut self, label: &str) {
        if let Some(index) = self.choices.iter().position(|choice| choice.label == label) {
            self.selected = index;
        }
    }

    /// Past one end, the selection comes in at the other.
    pub fn move_selection(&mut self, rows: isize) {
        self.selected = (self.selected as isize + rows).rem_euclid(self.choices.len() as isize) as usize;
    }

    pub fn lines(&self, width: usize, height: usize) -> Vec<String> {
        let rows = ROWS_SHOWN.min(height).max(1);
        let first = (self.selected + 1).saturating_sub(rows);
        let widest_label = self.choices.iter().map(|choice| columns(&choice.label)).max().unwrap_or(0);
        let label_width = widest_label.min(width - 2);
        let description_width = width.saturating_sub(label_width + 4);

        let mut lines = Vec::new();
        for (index, choice) in self.choices.iter().enumerate().skip(first).take(rows) {
            let label = pad(&fit(&choice.label, label_width), label_width);
            let mut line = if index == self.selected {
                paint(CYAN.bold(), &format!("❯ {label}"))
            } else {
                paint(PLAIN, &format!("  {label}"))
            };
            if description_width > 0 {
                line += &paint(DIM, &format!("  {}", fit(&choice.description, description_width)));
            }
            lines.push(line);
        }
        lines
    }
}
