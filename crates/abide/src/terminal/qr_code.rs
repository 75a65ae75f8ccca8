//! Drawing a QR code with block characters.

use anstyle::{AnsiColor, Style};

use super::style::paint;

/// The width of the light border that a scanner needs around a code.
const QUIET_ZONE: usize = 2;

/// Draws `rows`, in which `1` is dark, two to a line. The code is light on dark, whatever the terminal's own
/// colours are.
pub fn draw(rows: &[String]) -> Vec<String> {
    let style =
        Style::new().fg_color(Some(AnsiColor::BrightWhite.into())).bg_color(Some(AnsiColor::Black.into()));
    let side = rows.len() + 2 * QUIET_ZONE;
    let mut lines = Vec::new();
    for y in (0..side).step_by(2) {
        let mut line = String::new();
        for x in 0..side {
            let block = match (is_dark(rows, x, y), is_dark(rows, x, y + 1)) {
                (false, false) => '█',
                (false, true) => '▀',
                (true, false) => '▄',
                (true, true) => ' ',
            };
            line.push(block);
        }
        lines.push(paint(style, &line));
    }
    lines
}

/// `x` and `y` count from the outer corner of the border.
fn is_dark(rows: &[String], x: usize, y: usize) -> bool {
    if x < QUIET_ZONE || y < QUIET_ZONE {
        return false;
    }
    let Some(row) = rows.get(y - QUIET_ZONE) else { return false };
    row.as_bytes().get(x - QUIET_ZONE) == Some(&b'1')
}
