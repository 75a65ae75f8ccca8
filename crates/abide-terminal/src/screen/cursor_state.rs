//! All that the emulator knows besides its cells: the cursors, the margins and its own modes.
//!
//! It gives these away only in its dump. That cannot be sent as it is, since it places the cursor with a sequence
//! that xterm.js and tmux do not know. So the dump is parsed again here.

use avt::ansi::{AnsiMode, CtcOp, CursorPresentation, DecMode, Function, SgrOps};
use avt::{Charset, Pen};

#[derive(Clone, Copy, Default)]
pub struct StyledCursor {
    pub place: CursorPresentation,
    pub pen: Pen,
}

#[derive(Default)]
pub struct CursorState {
    pub cursor: StyledCursor,
    /// Where the cursor was when the program went to the alternate screen.
    pub left_on_primary: CursorPresentation,
    pub saved_on_primary: Option<StyledCursor>,
    pub saved_on_alternate: Option<StyledCursor>,
    /// The first and the last row that scroll, counted from 1.
    pub margins: Option<(u16, u16)>,
    /// These two hold the output that sets them.
    pub tab_stops: String,
    pub modes: String,
}

impl CursorState {
    pub fn of(emulator: &avt::Terminal) -> Self {
        let dump = emulator.dump();
        let mut state = Self::default();
        let mut last_style = None;
        let mut is_on_alternate = false;
        for function in avt::Parser::new().feed(&dump) {
            match function {
                Function::Decrsps(place) => state.cursor.place = place,
                Function::Sgr(style) => last_style = Some(style),
                Function::Decsc => {
                    let saved = StyledCursor { place: state.cursor.place, pen: pen_of(last_style.take()) };
                    if is_on_alternate {
                        state.saved_on_alternate = Some(saved);
                    } else {
                        state.saved_on_primary = Some(saved);
                    }
                }
                Function::Decset(modes) if modes.as_slice() == [DecMode::AltScreenBuffer] => {
                    is_on_alternate = true;
                    state.left_on_primary = state.cursor.place;
                }
                Function::Decstbm(top, bottom) => state.margins = Some((top, bottom)),
                Function::Ctc(CtcOp::ClearAll) => state.tab_stops += "\x1b[3g",
                // The dump goes to a column only to set a tab stop there.
                Function::Cha(column) => state.tab_stops += &format!("\x1b[{column}G\x1bH"),
                other => state.modes += mode_set_by(&other),
            }
        }
        state.cursor.pen = pen_of(last_style);
        state
    }
}

fn mode_set_by(function: &Function) -> &'static str {
    match function {
        Function::Gzd4(Charset::Drawing) => "\x1b(0",
        Function::G1d4(Charset::Drawing) => "\x1b)0",
        Function::So => "\x0e",
        Function::Sm(modes) => match modes.as_slice() {
            [AnsiMode::Insert] => "\x1b[4h",
            [AnsiMode::NewLine] => "\x1b[20h",
            _ => "",
        },
        Function::Decset(modes) => match modes.as_slice() {
            [DecMode::CursorKeys] => "\x1b[?1h",
            [DecMode::AutoWrap] => "\x1b[?7h",
            [DecMode::BracketedPaste] => "\x1b[?2004h",
            _ => "",
        },
        Function::Decrst(modes) => match modes.as_slice() {
            [DecMode::AutoWrap] => "\x1b[?7l",
            [DecMode::TextCursorEnable] => "\x1b[?25l",
            _ => "",
        },
        _ => "",
    }
}

/// The pen is read off a cell that is printed in that style.
fn pen_of(style: Option<SgrOps>) -> Pen {
    let mut scratch = avt::Terminal::new(1, 1).expect("it has a cell");
    if let Some(style) = style {
        scratch.execute(Function::Sgr(style));
    }
    scratch.feed("x");
    scratch.screen().row(0).map(|row| *row.cells()[0].pen()).unwrap_or_default()
}
