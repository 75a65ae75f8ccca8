//! A text that is printed line by line while it streams.

use abide_core::model::TextState;

use super::markdown::Markdown;
use super::text::clean;

/// No footer has room for more of an unfinished line than this.
const OPEN_LINE_BYTES: usize = 16 << 10;

pub struct StreamedText {
    markdown: Markdown,
    /// How many lines have been taken, and how long they are together.
    whole_lines: usize,
    whole_line_bytes: usize,
}

pub struct NewRows {
    /// The rows that more text cannot change.
    pub finished: Vec<String>,
    /// The rows after those, as they stand for now.
    pub unfinished: Vec<String>,
}

impl StreamedText {
    pub fn new(markdown: Markdown) -> Self {
        Self { markdown, whole_lines: 0, whole_line_bytes: 0 }
    }

    /// Takes the whole text as it now stands, and returns what has not been printed yet.
    pub fn advance(&mut self, text: &str, state: TextState, width: usize) -> NewRows {
        if state != TextState::Streaming {
            return NewRows { finished: self.last_rows(text, state, width), unfinished: Vec::new() };
        }
        let rest = &text[text.floor_char_boundary(self.whole_line_bytes)..];
        let open_line_start = rest.rfind('\n').map_or(0, |newline| newline + 1);
        let (new_lines, open_line) = rest.split_at(open_line_start);
        let mut finished = Vec::new();
        for line in clean(new_lines).lines() {
            finished.extend(self.markdown.add_line(line, width));
            self.whole_lines += 1;
        }
        self.whole_line_bytes += open_line_start;

        let shown_from = open_line.floor_char_boundary(open_line.len().saturating_sub(OPEN_LINE_BYTES));
        let unfinished = self.markdown.clone().rows_to_end(&clean(&open_line[shown_from..]), width);
        NewRows { finished, unfinished }
    }

    fn last_rows(&self, text: &str, state: TextState, width: usize) -> Vec<String> {
        // The final text takes the place of its deltas, and may differ from them, as by a masked secret.
        let printed_bytes: usize = text.split_inclusive('\n').take(self.whole_lines).map(str::len).sum();
        let mut rest = clean(text[printed_bytes..].trim_end());
        if state == TextState::Interrupted {
            rest += " […]";
        }
        self.markdown.clone().rows_to_end(&rest, width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::style::PLAIN;

    fn printed_rows(deltas: &str, final_text: &str) -> Vec<String> {
        let mut streamed = StreamedText::new(Markdown::new(PLAIN, false));
        let mut printed = Vec::new();
        for end in 1..deltas.len() {
            printed.extend(streamed.advance(&deltas[..end], TextState::Streaming, 20).finished);
        }
        printed.extend(streamed.advance(final_text, TextState::Completed, 20).finished);
        printed
    }

    #[test]
    fn each_row_is_printed_once_and_none_is_lost_to_a_shorter_final_text() {
        let text = "key: correct horse\nNever commit that value.";
        let printed = printed_rows(text, &text.replace("correct horse", "[masked]"));
        assert_eq!(printed, ["key: correct horse", "Never commit that", "value."]);
    }

    #[test]
    fn a_text_looks_the_same_whether_it_streamed_or_not() {
        let text = "# A\n\n- **one two three four five** six\n```\n*a*\n```\n| a | b |\n|-|-|\n| ccc | d |\n";
        assert_eq!(printed_rows(text, text), Markdown::new(PLAIN, false).rows_to_end(text, 20));
    }
}
