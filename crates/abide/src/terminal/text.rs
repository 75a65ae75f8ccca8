//! Making text safe for a terminal, and making it fit.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const TAB_COLUMNS: usize = 8;
const NARROWEST_WRAP: usize = 8;

fn is_harmful(c: char) -> bool {
    let is_control = c.is_control() && c != '\n' && c != '\t';
    // The marks that reorder text can make a command read as another.
    let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_control || reorders_text
}

/// Removes escape sequences and control characters, but keeps newlines and tabs.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    // Each line is stripped by itself, so that a sequence which never ends takes no more than its line.
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            cleaned.push('\n');
        }
        for piece in anstream::adapter::strip_str(line) {
            cleaned.extend(piece.chars().filter(|&c| !is_harmful(c)));
        }
    }
    cleaned
}

/// Spells control characters out in place of removing them. What the user approves must hide nothing.
pub fn reveal(text: &str) -> String {
    let mut revealed = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_harmful(c) {
            revealed.extend(c.escape_default());
        } else {
            revealed.push(c);
        }
    }
    revealed
}

/// How many columns of a terminal `text` takes.
pub fn columns(text: &str) -> usize {
    text.width()
}

/// How many bytes of `text` fit in `width` columns.
fn bytes_that_fit(text: &str, width: usize) -> usize {
    let mut used = 0;
    for (offset, c) in text.char_indices() {
        used += if c == '\t' { TAB_COLUMNS } else { c.width().unwrap_or(0) };
        if used > width {
            return offset;
        }
    }
    text.len()
}

fn clean_line(text: &str) -> String {
    clean(text).replace(['\n', '\t'], " ")
}

/// Cleans `text`, puts it on one line, and cuts it to `width`.
pub fn fit(text: &str, width: usize) -> String {
    let line = clean_line(text);
    if bytes_that_fit(&line, width) == line.len() {
        return line;
    }
    let end = bytes_that_fit(&line, width.saturating_sub(1));
    format!("{}…", &line[..end])
}

/// Cleans `text`, puts it on one line, and fills it up to `width` with spaces.
pub fn pad(text: &str, width: usize) -> String {
    let line = clean_line(text);
    let spaces = " ".repeat(width.saturating_sub(columns(&line)));
    line + &spaces
}

/// Breaks clean text into lines of at most `width` columns, between words where it can. More text only ever
/// changes the last line, so the others can be printed as they come.
pub fn wrap(text: &str, width: usize) -> Vec<&str> {
    let width = width.max(NARROWEST_WRAP);
    let mut lines = Vec::new();
    for mut rest in text.split('\n') {
        loop {
            let end = bytes_that_fit(rest, width);
            if end == rest.len() {
                break;
            }
            let last_space = if rest[end..].starts_with(' ') { Some(end) } else { rest[..end].rfind(' ') };
            match last_space {
                Some(space) if space > 0 => {
                    lines.push(&rest[..space]);
                    rest = &rest[space + 1..];
                }
                _ => {
                    lines.push(&rest[..end]);
                    rest = &rest[end..];
                }
            }
        }
        lines.push(rest);
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_escape_sequence_or_control_character_gets_through() {
        assert_eq!(clean("a\x1b[31mb\x1b]0;title\x07c\r\n\td\x08\u{9b}e\u{202e}日本"), "abc\n\tde日本");
        assert_eq!(clean("a\x1b]never ends\nb"), "a\nb");
    }

    #[test]
    fn what_is_to_be_approved_hides_nothing() {
        assert_eq!(reveal("ls \x1b]; rm -r x\x07\r"), "ls \\u{1b}]; rm -r x\\u{7}\\r");
    }

    #[test]
    fn lines_that_are_wrapped_stay_as_they_are_when_more_text_comes() {
        let text = "one two three 日本語の長い文章です four\n\nsupercalifragilistic x";
        let whole = wrap(text, 10);
        assert_eq!(
            whole,
            ["one two", "three", "日本語の長", "い文章です", "four", "", "supercalif", "ragilistic", "x"]
        );
        for (end, _) in text.char_indices() {
            let lines = wrap(&text[..end], 10);
            assert_eq!(lines[..lines.len() - 1], whole[..lines.len() - 1]);
        }
    }
}
