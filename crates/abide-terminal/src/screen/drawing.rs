//! Drawing the emulator's screen on a client, in sequences that every terminal knows.

use avt::ansi::CursorPresentation;
use avt::{Row, ScreenKind, Terminal};

use super::cursor_state::{CursorState, StyledCursor};
use super::modes::RESET_MODES;
use super::rows::{PLAIN, cells_text, choose_pen, row_text};

/// Rows with many colours take much room, and then fewer of them are drawn and saved.
const MAX_SCROLLBACK_BYTES: usize = 1 << 20;
const NEW_LINE: &str = "\r\n";
const HOME: &str = "\x1b[H";
/// Some terminals move the screen into their scrollback when it is erased in one stroke from its first cell.
const CLEAR: &str = "\x1b[1;2H\x1b[J\x1b[2K\x1b[H";

pub fn draw(emulator: &Terminal, with_scrollback: bool) -> String {
    let state = CursorState::of(emulator);
    let mut out = format!("{RESET_MODES}{CLEAR}");

    // Every row of the screen is written, which pushes the scrollback out at the top.
    let mut lines = if with_scrollback { scrollback(emulator) } else { Vec::new() };
    lines.extend(emulator.primary_screen().visible_rows().map(Line::of));
    out += &join(&lines);
    out += &state.tab_stops;
    out.extend(state.saved_on_primary.map(save));

    if emulator.active_screen_kind() == ScreenKind::Alternate {
        out += &go_to(state.left_on_primary);
        out += "\x1b[?1049h";
        out += HOME;
        let lines: Vec<Line> = emulator.screen().visible_rows().map(Line::of).collect();
        out += &join(&lines);
        out.extend(state.saved_on_alternate.map(save));
    }

    out += &place_cursor(emulator, &state);
    out += &choose_pen(&state.cursor.pen);
    out + &state.modes
}

pub fn as_lines(emulator: &Terminal) -> String {
    let mut lines = scrollback(emulator);
    let mut add_screen = |screen: avt::Screen| {
        lines.extend(screen.visible_rows().map(Line::of));
        while lines.pop_if(|line| line.text.is_empty()).is_some() {}
    };
    add_screen(emulator.primary_screen());
    if emulator.active_screen_kind() == ScreenKind::Alternate {
        add_screen(emulator.screen());
    }
    join(&lines)
}

struct Line {
    text: String,
    wraps: bool,
}

impl Line {
    fn of(row: &Row) -> Self {
        Self { text: row_text(row), wraps: row.wraps_to_next() }
    }
}

fn join(lines: &[Line]) -> String {
    let mut out = String::new();
    for (index, line) in lines.iter().enumerate() {
        out += &line.text;
        let Some(next) = lines.get(index + 1) else { break };
        // A terminal wraps only when it is given the next character.
        if !line.wraps || next.text.is_empty() {
            out += NEW_LINE;
        }
    }
    out
}

fn scrollback(emulator: &Terminal) -> Vec<Line> {
    let (_, height) = emulator.size();
    let rows: Vec<&Row> = emulator.primary_screen().all_rows().collect();
    let mut lines = Vec::new();
    let mut bytes = 0;
    for row in rows.into_iter().rev().skip(height) {
        let line = Line::of(row);
        bytes += line.text.len();
        if bytes > MAX_SCROLLBACK_BYTES {
            break;
        }
        lines.push(line);
    }
    lines.reverse();
    lines
}

fn go_to(place: CursorPresentation) -> String {
    format!("\x1b[{};{}H", place.row, place.col)
}

fn save(cursor: StyledCursor) -> String {
    format!("{}{}\x1b7{PLAIN}", go_to(cursor.place), choose_pen(&cursor.pen))
}

/// Setting the margins or the origin moves the cursor, so those come first.
fn place_cursor(emulator: &Terminal, state: &CursorState) -> String {
    let mut out = String::new();
    let mut place = state.cursor.place;
    if let Some((top, bottom)) = state.margins {
        out += &format!("\x1b[{top};{bottom}r");
    }
    if place.origin_mode {
        out += "\x1b[?6h";
        let rows_above = state.margins.map_or(0, |(top, _)| top - 1);
        place.row = place.row.saturating_sub(rows_above).max(1);
    }
    // The only way past the last column is to print up to it.
    if place.pending_wrap
        && let Some(row) = emulator.screen().row(emulator.cursor().row)
    {
        return out + &go_to(CursorPresentation { col: 1, ..place }) + &cells_text(row.cells());
    }
    out + &go_to(place)
}
