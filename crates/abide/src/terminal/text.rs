//! Making text safe for a terminal, and making it fit.

use std::io::IsTerminal;

use abide_core::model::{HOUR_MS, MINUTE_MS, Time};
use abide_sys as sys;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

fn is_harmful(c: char) -> bool {
    // The marks that reorder text can make a command read as another.
    c.is_control() && c != '\n' && c != '\t' || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` without escape sequences or control characters, but for newlines and tabs.
pub fn clean(text: &str) -> String {
    // Line by line, so that a sequence which never ends takes no more than its line with it.
    let lines = text
        .split_inclusive('\n')
        .map(|line| line.strip_suffix('\n').map_or((line, ""), |line| (line, "\n")));
    let pieces = lines.flat_map(|(line, end)| anstream::adapter::strip_str(line).chain([end]));
    pieces.flat_map(str::chars).filter(|&c| !is_harmful(c)).collect()
}

/// `text` with its control characters spelled out. What the user approves must hide nothing.
pub fn reveal(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    text.chars().map(|c| if is_harmful(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

pub fn columns(text: &str) -> usize {
    text.width()
}

/// How wide a line may be. On a pipe, any width.
pub fn width() -> usize {
    if std::io::stdout().is_terminal() { size().0.max(21) - 1 } else { usize::MAX }
}

/// The terminal's columns and rows. One that was never told its size says that it has none.
pub fn size() -> (usize, usize) {
    let size = rustix::termios::tcgetwinsize(std::io::stdout())
        .ok()
        .filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or((80, 24), |size| (size.ws_col.into(), size.ws_row.into()))
}

/// How many bytes of `text` fit in `width` columns.
fn fitting(text: &str, width: usize) -> usize {
    let mut used = 0;
    let is_over = |(_, c): &(usize, char)| {
        used += if *c == '\t' { 8 } else { c.width().unwrap_or(0) };
        used > width
    };
    text.char_indices().find(is_over).map_or(text.len(), |(at, _)| at)
}

/// `text` cleaned, on one line, and cut to `width`.
pub fn fit(text: &str, width: usize) -> String {
    let line = clean(text).replace(['\n', '\t'], " ");
    if fitting(&line, width) == line.len() {
        line
    } else {
        format!("{}…", &line[..fitting(&line, width.saturating_sub(1))])
    }
}

pub fn pad(text: &str, width: usize) -> String {
    let text = fit(text, usize::MAX);
    format!("{text}{}", " ".repeat(width.saturating_sub(columns(&text))))
}

/// Clean text in lines of at most `width` columns, broken between words where it can be. More text only
/// ever changes the last line, so the others can be printed as they come.
pub fn wrap(text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut line in text.split('\n') {
        loop {
            let end = fitting(line, width.max(8));
            if end == line.len() {
                break;
            }
            let space = if line[end..].starts_with(' ') {
                Some(end)
            } else {
                line[..end].rfind(' ').filter(|&at| at > 0)
            };
            lines.push(&line[..space.unwrap_or(end)]);
            line = &line[space.map_or(end, |at| at + 1)..];
        }
        lines.push(line);
    }
    lines
}

pub fn short_id(id: &str) -> &str {
    &id[..id.floor_char_boundary(8)]
}

pub fn home_relative(dir: &str) -> String {
    let rest = std::env::home_dir()
        .and_then(|home| Some(std::path::Path::new(dir).strip_prefix(home).ok()?.to_owned()));
    clean(&rest.map_or(dir.into(), |rest| format!("~/{}", rest.display()).trim_end_matches('/').to_owned()))
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn now() -> Time {
    Time(sys::now_ms())
}

pub fn ago(time: Time) -> String {
    match now().since(time) {
        ms if ms < MINUTE_MS => "now".into(),
        ms if ms < HOUR_MS => format!("{}m", ms / MINUTE_MS),
        ms if ms < 48 * HOUR_MS => format!("{}h", ms / HOUR_MS),
        ms => format!("{}d", ms / HOUR_MS / 24),
    }
}

/// A time within the week, on the user's clock.
pub fn clock(time: Time) -> String {
    let local = jiff::Timestamp::from_millisecond(time.0)
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map_or_else(|_| "an unknown time".into(), |time| time.strftime("%a %H:%M").to_string())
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
