//! A text that is printed row by row while it streams.

use abide_core::model::TextState;

use super::text::{clean, wrap};

/// How much of the text is printed.
#[derive(Default)]
pub struct Streamed {
    /// The whole lines, in number and in bytes.
    lines: usize,
    bytes: usize,
    /// The rows of the line after those.
    rows: Vec<String>,
}

impl Streamed {
    /// The new rows that more text cannot change, and the last, which it can.
    pub fn advance(&mut self, text: &str, state: TextState, width: usize) -> (Vec<String>, Option<String>) {
        // The final text takes the place of its deltas, and may differ from them, as by a masked secret.
        if state != TextState::Streaming {
            self.bytes = text.split_inclusive('\n').take(self.lines).map(str::len).sum();
        }
        let rest = &text[text.floor_char_boundary(self.bytes)..];
        let rows_of = |text: &str| wrap(text, width).into_iter().map(String::from).collect::<Vec<_>>();
        let cleaned = match state {
            TextState::Streaming => clean(rest),
            TextState::Completed => clean(rest.trim_end()),
            TextState::Interrupted => format!("{} […]", clean(rest.trim_end())),
        };
        let mut rows = if cleaned.is_empty() { Vec::new() } else { rows_of(&cleaned) };
        let last = rows.pop_if(|_| state == TextState::Streaming);
        rows.drain(..rows.iter().zip(&self.rows).take_while(|(now, then)| now == then).count());

        let line_start = rest.rfind('\n').map_or(0, |at| at + 1);
        (self.lines, self.bytes) = (self.lines + rest.matches('\n').count(), self.bytes + line_start);
        self.rows = rows_of(&clean(&rest[line_start..]));
        self.rows.pop();
        (rows, last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_printed_once_and_none_is_lost_to_a_shorter_final_text() {
        let (text, mut streamed, mut printed) =
            ("key: correct horse\nNever commit that value.", Streamed::default(), Vec::new());
        for end in 1..text.len() {
            printed.extend(streamed.advance(&text[..end], TextState::Streaming, 20).0);
        }
        printed
            .extend(streamed.advance(&text.replace("correct horse", "[masked]"), TextState::Completed, 20).0);
        assert_eq!(printed, ["key: correct horse", "Never commit that", "value."]);
    }
}
