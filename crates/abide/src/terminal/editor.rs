//! The text that the user is writing, with the keys of a shell's line editor.

mod layout;

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use self::layout::{Layout, shown_columns};
use super::screen::Footer;
use super::text::clean;

#[derive(Default)]
pub struct Editor {
    text: String,
    /// An offset into `text`.
    cursor: usize,
    /// The last word or part of a line that was deleted, which Ctrl-Y puts back.
    cut: String,
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whitespace cannot be seen, so an editor with nothing else counts as empty.
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn before_cursor(&self) -> &str {
        &self.text[..self.cursor]
    }

    /// Replaces the whole text, and returns the old one.
    pub fn replace(&mut self, text: &str) -> String {
        let old = std::mem::replace(&mut self.text, clean(text));
        self.cursor = self.text.len();
        old
    }

    pub fn insert(&mut self, text: &str) {
        self.replace_before_cursor(0, text);
    }

    pub fn replace_before_cursor(&mut self, bytes: usize, text: &str) {
        let text = clean(text);
        let start = self.cursor - bytes;
        self.text.replace_range(start..self.cursor, &text);
        self.cursor = start + text.len();
    }

    /// A key that means nothing to an editor is ignored.
    pub fn press(&mut self, key: KeyEvent) {
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        let has_alt = key.modifiers.contains(KeyModifiers::ALT);
        let is_by_word = has_control || has_alt;
        match key.code {
            KeyCode::Char(letter) if has_control => self.press_with_control(letter),
            KeyCode::Char('b') if has_alt => self.cursor = self.word_start(),
            KeyCode::Char('f') if has_alt => self.cursor = self.word_end(),
            KeyCode::Char('d') if has_alt => self.cut(self.cursor..self.word_end()),
            // Esc and a letter that come together read as Alt, so the letter is kept.
            KeyCode::Char(character) => self.insert(&character.to_string()),
            KeyCode::Enter => self.insert("\n"),
            KeyCode::Left if is_by_word => self.cursor = self.word_start(),
            KeyCode::Right if is_by_word => self.cursor = self.word_end(),
            KeyCode::Backspace if is_by_word => self.cut(self.word_start()..self.cursor),
            KeyCode::Left => self.press_with_control('b'),
            KeyCode::Right => self.press_with_control('f'),
            KeyCode::Home => self.press_with_control('a'),
            KeyCode::End => self.press_with_control('e'),
            KeyCode::Backspace => self.press_with_control('h'),
            KeyCode::Delete => self.press_with_control('d'),
            _ => {}
        }
    }

    /// Moves the cursor up or down by `rows`. Returns false if the text has no such row.
    pub fn move_by_rows(&mut self, rows: isize, width: usize) -> bool {
        let layout = Layout::around(&self.text, self.cursor, width, rows.unsigned_abs());
        let target_row = layout.cursor.line.checked_add_signed(rows);
        let Some(target) = target_row.and_then(|row| layout.rows.get(row)) else { return false };
        let mut used = 0;
        self.cursor = target.start;
        for (offset, grapheme) in self.text[target.clone()].grapheme_indices(true) {
            used += shown_columns(grapheme);
            let end = target.start + offset + grapheme.len();
            // The end of a row that was broken is the start of the next.
            let is_in_next_row = layout.rows.iter().any(|row| row.start == end);
            if used > layout.cursor.column || is_in_next_row {
                break;
            }
            self.cursor = end;
        }
        true
    }

    /// At most `height` rows, among them the cursor's.
    pub fn rows(&self, width: usize, height: usize) -> Footer {
        let Layout { rows, mut cursor } = Layout::around(&self.text, self.cursor, width, height);
        let first = (cursor.line + 1).saturating_sub(height);
        cursor.line -= first;
        let shown = rows.into_iter().skip(first).take(height);
        Footer { lines: shown.map(|row| layout::shown(&self.text[row])).collect(), cursor: Some(cursor) }
    }

    fn press_with_control(&mut self, letter: char) {
        match letter {
            'a' => self.cursor = self.line_start(),
            'e' => self.cursor = self.line_end(),
            'b' => self.cursor = self.previous_boundary(),
            'f' => self.cursor = self.next_boundary(),
            'h' => drop(self.remove(self.previous_boundary()..self.cursor)),
            'd' => drop(self.remove(self.cursor..self.next_boundary())),
            'w' => self.cut(self.word_start()..self.cursor),
            // At the edge of a line, these two take its line break.
            'u' => self.cut(self.line_start().min(self.previous_boundary())..self.cursor),
            'k' => self.cut(self.cursor..self.line_end().max(self.next_boundary())),
            'y' => self.insert(&self.cut.clone()),
            'j' => self.insert("\n"),
            _ => {}
        }
    }

    fn remove(&mut self, range: Range<usize>) -> String {
        self.cursor = range.start;
        self.text.drain(range).collect()
    }

    fn cut(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.cut = self.remove(range);
        }
    }

    fn previous_boundary(&self) -> usize {
        self.cursor - self.before_cursor().graphemes(true).next_back().map_or(0, str::len)
    }

    fn next_boundary(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn line_start(&self) -> usize {
        self.before_cursor().rfind('\n').map_or(0, |newline| newline + 1)
    }

    fn line_end(&self) -> usize {
        self.text[self.cursor..].find('\n').map_or(self.text.len(), |newline| self.cursor + newline)
    }

    fn word_start(&self) -> usize {
        self.before_cursor().trim_end().trim_end_matches(is_part_of_word).len()
    }

    fn word_end(&self) -> usize {
        self.text.len() - self.text[self.cursor..].trim_start().trim_start_matches(is_part_of_word).len()
    }
}

fn is_part_of_word(character: char) -> bool {
    !character.is_whitespace()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::screen::Position;

    fn editor_with(text: &str) -> Editor {
        let mut editor = Editor::default();
        editor.insert(text);
        editor
    }

    fn with_cursor(editor: &Editor) -> String {
        format!("{}|{}", editor.before_cursor(), &editor.text[editor.cursor..])
    }

    #[test]
    fn each_key_moves_or_deletes_whole_characters() {
        let cases = [
            ("a👩‍👩‍👧e\u{301}", "hb", "a|👩‍👩‍👧"),
            ("one two  ", "w", "one |"),
            ("one two", "way", "two|one "),
            ("one\ntwo", "uu", "one|"),
            ("one\ntwo", "abkk", "one|"),
            ("日本", "adjf", "\n本|"),
        ];
        for (text, letters, expected) in cases {
            let mut editor = editor_with(text);
            for letter in letters.chars() {
                editor.press(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL));
            }
            assert_eq!(with_cursor(&editor), expected, "{text:?} after {letters}");
        }
    }

    #[test]
    fn the_cursor_keeps_its_column_through_wide_and_broken_rows() {
        let mut editor = editor_with("one two 日本語の長い\nabcde");
        assert_eq!(editor.rows(10, 9).lines, ["one two ", "日本語の長", "い", "abcde"]);
        assert!(!editor.move_by_rows(1, 10));
        assert!(editor.move_by_rows(-2, 10));
        assert_eq!(with_cursor(&editor), "one two 日本|語の長い\nabcde");
        assert_eq!(editor.rows(10, 9).cursor, Some(Position { line: 1, column: 4 }));
        assert!(editor.move_by_rows(-1, 10));
        assert_eq!(editor.before_cursor(), "one ");
        assert!(!editor.move_by_rows(-1, 10));
    }

    #[test]
    fn a_long_text_shows_the_rows_that_end_with_the_cursor() {
        let editor = editor_with(&format!("{}last\x1b[2J\tline", "line\n".repeat(10_000)));
        let rows = editor.rows(20, 2);
        assert_eq!(rows.lines, ["line", "last    line"]);
        assert_eq!(rows.cursor, Some(Position { line: 1, column: 12 }));
    }
}
