//! Writing the emulator's cells as text with colours.

use avt::{Cell, Color, Pen, Row};

pub const PLAIN: &str = "\x1b[0m";

/// Returns the row's cells up to the last one that shows anything. A row that wraps is written whole, so that the
/// client wraps it too. It begins and ends with the plain pen.
pub fn row_text(row: &Row) -> String {
    let cells = row.cells();
    if row.wraps_to_next() {
        return cells_text(cells);
    }
    let shows_anything = |cell: &Cell| cell.char() != ' ' || !cell.pen().is_default();
    let length = cells.iter().rposition(shows_anything).map_or(0, |last| last + 1);
    cells_text(&cells[..length])
}

pub fn cells_text(cells: &[Cell]) -> String {
    let mut text = String::new();
    let mut pen = Pen::default();
    // The second half of a wide character has no width.
    for cell in cells.iter().filter(|cell| cell.width() > 0) {
        if *cell.pen() != pen {
            pen = *cell.pen();
            text += &choose_pen(&pen);
        }
        text.push(cell.char());
    }
    if !pen.is_default() {
        text += PLAIN;
    }
    text
}

pub fn choose_pen(pen: &Pen) -> String {
    let attributes = [
        (pen.is_bold(), ";1"),
        (pen.is_faint(), ";2"),
        (pen.is_italic(), ";3"),
        (pen.is_underline(), ";4"),
        (pen.is_blink(), ";5"),
        (pen.is_inverse(), ";7"),
        (pen.is_strikethrough(), ";9"),
    ];
    let mut sequence = String::from("\x1b[0");
    for (is_set, code) in attributes {
        if is_set {
            sequence += code;
        }
    }
    sequence.extend(pen.foreground().map(|colour| colour_code(colour, 30)));
    sequence.extend(pen.background().map(|colour| colour_code(colour, 40)));
    sequence + "m"
}

/// `black` is the code of the first colour, which is one for the foreground and another for the background.
fn colour_code(colour: Color, black: u8) -> String {
    match colour {
        Color::Indexed(index @ 0..8) => format!(";{}", black + index),
        Color::Indexed(index @ 8..16) => format!(";{}", black + 60 + index - 8),
        Color::Indexed(index) => format!(";{};5;{index}", black + 8),
        Color::RGB(rgb) => format!(";{};2;{};{};{}", black + 8, rgb.r, rgb.g, rgb.b),
    }
}
