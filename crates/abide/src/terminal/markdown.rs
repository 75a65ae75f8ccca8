//! An agent's Markdown, line by line. Its line breaks and its indents stay as it wrote them, so a line can be
//! printed as soon as it has ended. Only a table waits for its last line.

mod inline;
mod table;

use anstyle::Style;

use self::inline::StyledLine;
use super::style::{CYAN, DIM, paint};
use super::text::wrap;

#[derive(Clone)]
pub struct Markdown {
    style: Style,
    /// Without styles, the marks are all that shows what is emphasised or code. So they stay.
    keeps_marks: bool,
    /// The backticks or tildes that opened the block of code that the next line is in.
    open_fence: Option<String>,
    /// The lines so far of a table that has not ended.
    table: Vec<String>,
}

impl Markdown {
    pub fn new(style: Style, keeps_marks: bool) -> Self {
        Self { style, keeps_marks, open_fence: None, table: Vec::new() }
    }

    /// Takes one line of clean text, and returns the rows that are final with it.
    pub fn add_line(&mut self, line: &str, width: usize) -> Vec<String> {
        if self.keeps_marks {
            return plain_rows(line, self.style, width);
        }
        if let Some(fence) = &self.open_fence {
            let closes_block =
                fence_of(line).is_some_and(|other| other == line.trim() && other.starts_with(fence));
            if closes_block {
                self.open_fence = None;
                return plain_rows(line, DIM, width);
            }
            return plain_rows(line, self.style.fg_color(CYAN.get_fg_color()), width);
        }
        if line.trim_start().starts_with('|') {
            self.table.push(line.into());
            return Vec::new();
        }

        let mut rows = self.finish(width);
        if let Some(fence) = fence_of(line) {
            self.open_fence = Some(fence.into());
            rows.extend(plain_rows(line, DIM, width));
        } else {
            rows.extend(StyledLine::of_line(line, self.style).rows(width));
        }
        rows
    }

    /// Returns the rows that were still held back.
    pub fn finish(&mut self, width: usize) -> Vec<String> {
        table::rows(&std::mem::take(&mut self.table), self.style, width)
    }

    /// All the rows of a clean text that nothing follows.
    pub fn rows_to_end(mut self, text: &str, width: usize) -> Vec<String> {
        let mut rows = Vec::new();
        for line in text.lines() {
            rows.extend(self.add_line(line, width));
        }
        rows.extend(self.finish(width));
        rows
    }
}

fn plain_rows(line: &str, style: Style, width: usize) -> Vec<String> {
    wrap(line, width).into_iter().map(|row| paint(style, row)).collect()
}

fn fence_of(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    let fence = &line[..line.len() - rest.len()];
    let is_inline_code = rest.contains('`');
    if fence.len() >= 3 && !is_inline_code { Some(fence) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::style::{BOLD, PLAIN};
    use crate::terminal::text::clean;

    fn shown(text: &str, width: usize) -> String {
        clean(&Markdown::new(PLAIN, false).rows_to_end(text, width).join("\n"))
    }

    #[test]
    fn marks_become_styles() {
        let text = "## Plan\nRun `npm test` **twice**, *now*.\n> noted";
        assert_eq!(shown(text, 40), "Plan\nRun npm test twice, now.\n│ noted");
        let rows = Markdown::new(PLAIN, false).rows_to_end(text, 40);
        assert!(rows[1].contains(&paint(BOLD, "twice")) && rows[1].contains(&paint(CYAN, "npm test")));
    }

    #[test]
    fn all_else_stays_as_it_was_written() {
        let text =
            "HEAD~3 to HEAD~1 &amp; __init__.py\n<b>2 * 3 * 4</b> src/**/*.rs\n    C:\\new [a](http://b)\n#1";
        assert_eq!(shown(text, 60), text);
        let code = "````md\n# *a*\n```\n| `b`\n````";
        assert_eq!(shown(&format!("{code}\n*c*"), 60), format!("{code}\nc"));
    }

    #[test]
    fn a_star_in_a_word_or_a_path_is_no_emphasis() {
        let products = ["w*h*2", "2*3*4", "2**3 + 4**5", "*args or x*y"];
        let patterns =
            ["src/**/*.ts and lib/**/*.js", "**/dist/**", "test_*.py, spec_*.py", "*.ts or src/*.js"];
        for text in products.into_iter().chain(patterns) {
            assert_eq!(shown(text, 60), text);
        }
        let emphasised = "**yes**/**no** (*a*) ***b***. **/api/users** **src/** 日本**語**です";
        assert_eq!(shown(emphasised, 60), emphasised.replace('*', ""));
    }

    #[test]
    fn the_rows_of_a_list_item_hang_under_its_first_word() {
        let text = "- **one** two three\n  12. 日本語の長い文章";
        assert_eq!(shown(text, 14), "• one two\n  three\n  12. 日本語の\n      長い文章");
    }

    #[test]
    fn a_table_is_aligned_where_it_fits() {
        let text = "| a | `long` |\n|---|--:|\n| 日本 | x \\| y |\nend";
        assert_eq!(shown(text, 40), "a     long\n────  ─────\n日本  x | y\nend");
    }

    #[test]
    fn a_wide_table_wraps_its_cells_and_in_a_narrow_window_becomes_blocks() {
        let text = "| Name | Why |\n|-|-|\n| `cart` | it saves **every** book twice |\n| db | slow |";
        let wrapped = "Name  Why\n────  ──────────────\ncart  it saves every\n      book twice\n\ndb    slow";
        assert_eq!(shown(text, 20), wrapped);
        let blocks = "Name: cart\nWhy: it saves\n  every book\n  twice\n\nName: db\nWhy: slow";
        assert_eq!(shown(text, 16), blocks);
    }
}
