//! A text that is printed row by row while it streams. A line ends with a newline in the text, and takes one
//! or more rows on the screen.

use abide_core::model::TextState;

use super::text::{clean, wrap};

/// How much of a text has been printed.
#[derive(Default)]
pub struct StreamedText {
    whole_lines: usize,
    /// The length of those whole lines.
    whole_line_bytes: usize,
    /// The printed rows of the line that follows them.
    rows_of_open_line: Vec<String>,
}

pub struct NewRows {
    /// The rows that more text cannot change.
    pub finished: Vec<String>,
    /// The last row, if more text can still change it.
    pub unfinished: Option<String>,
}

impl StreamedText {
    /// Takes the whole text as it now stands, and returns what has not been printed yet.
    pub fn advance(&mut self, text: &str, state: TextState, width: usize) -> NewRows {
        // The final text takes the place of its deltas, and may differ from them, as by a masked secret.
        if state != TextState::Streaming {
            self.whole_line_bytes = text.split_inclusive('\n').take(self.whole_lines).map(str::len).sum();
        }
        let rest = &text[text.floor_char_boundary(self.whole_line_bytes)..];
        let cleaned = match state {
            TextState::Streaming => clean(rest),
            TextState::Completed => clean(rest.trim_end()),
            TextState::Interrupted => format!("{} […]", clean(rest.trim_end())),
        };
        let mut finished = if cleaned.is_empty() { Vec::new() } else { rows_of(&cleaned, width) };
        let unfinished = if state == TextState::Streaming { finished.pop() } else { None };
        let already_printed =
            finished.iter().zip(&self.rows_of_open_line).take_while(|(row, printed)| row == printed).count();
        finished.drain(..already_printed);

        let open_line_start = rest.rfind('\n').map_or(0, |newline| newline + 1);
        self.whole_lines += rest.matches('\n').count();
        self.whole_line_bytes += open_line_start;
        self.rows_of_open_line = rows_of(&clean(&rest[open_line_start..]), width);
        // The last row of the open line is the unfinished one.
        self.rows_of_open_line.pop();
        NewRows { finished, unfinished }
    }
}

fn rows_of(text: &str, width: usize) -> Vec<String> {
    wrap(text, width).into_iter().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_printed_once_and_none_is_lost_to_a_shorter_final_text() {
        let text = "key: correct horse\nNever commit that value.";
        let mut streamed = StreamedText::default();
        let mut printed = Vec::new();
        for end in 1..text.len() {
            printed.extend(streamed.advance(&text[..end], TextState::Streaming, 20).finished);
        }
        let final_text = text.replace("correct horse", "[masked]");
        printed.extend(streamed.advance(&final_text, TextState::Completed, 20).finished);
        assert_eq!(printed, ["key: correct horse", "Never commit that", "value."]);
    }
}
