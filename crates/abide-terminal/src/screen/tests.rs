use super::*;

const SIZE: Size = Size { columns: 10, rows: 4 };
/// What a client's terminal may be left with by a connection that was cut.
const LEFTOVERS: &str = "old\r\nlines\x1b[?1049h\x1b[2;3r\x1b[41mred\x1b(0\x1b[?25l\x1b[?7l\x1b[3";

fn screen_after(output: &[&[u8]]) -> Screen {
    let mut screen = Screen::new(SIZE);
    for piece in output {
        screen.print(piece);
    }
    screen
}

/// A client that attaches between the two pieces has to end up with what the program has drawn.
#[track_caller]
fn check(before: &str, after: &str) {
    let whole = screen_after(&[before.as_bytes(), after.as_bytes()]);
    let drawing = screen_after(&[before.as_bytes()]).draw(true);
    let client = screen_after(&[LEFTOVERS.as_bytes(), drawing.as_bytes(), after.as_bytes()]);
    assert_eq!(client.lines(), whole.lines());
    assert_eq!(client.emulator.cursor(), whole.emulator.cursor());
    assert_eq!(client.emulator.cursor_key_app_mode(), whole.emulator.cursor_key_app_mode());
    assert!(!drawing.contains('\u{90}'), "only avt knows that sequence");
}

#[test]
fn scrollback_colours_and_wrapped_lines_are_drawn() {
    check("1\r\n\x1b[1;31m2\x1b[38;2;1;2;3;104m3\x1b[0m\r\nlonger than a row\r\n\r\n界界\r\n\x1b[4m$ ", "ls");
}

#[test]
fn a_full_screen_program_goes_on_and_leaves_to_the_shells_screen() {
    let program = "$ vim\r\n\x1b[?1049h\x1b[?1h\x1b[?25l\x1b[Htop\x1b[4;1Hbottom\x1b[2;3r\x1b[3;1Hthird";
    check(program, "\r\nscrolled");
    check(program, "\x1b[r\x1b[?1049l$ ");
}

#[test]
fn the_cursor_keeps_its_state() {
    check("0123456789", "wraps");
    check("\x1b[2;4H\x1b[32m\x1b7\x1b[0m\x1b[H", "plain\x1b8green");
    check("\x1b[2;4r\x1b[?6h\x1b[2;2H", "a\x1b[Hb");
    check("\x1b[3g\x1b[4G\x1bH\r\x1b(0", "\tqq");
    check("abc\r\x1b[4h\x1b[?7l", "0123456789ab");
}

#[test]
fn a_client_may_attach_in_the_middle_of_a_sequence() {
    check("a\x1b[3", "1mred");
    check("a\x1b]0;a ti", "tle\x07b");
}

#[test]
fn the_mouse_and_the_keyboard_are_set_up_again() {
    let screen =
        screen_after(&[b"\x1b[?1000;1006h\x1b[?1002h\x1b[?1004h\x1b[?1004l\x1b=\x1b[>1u\x1b[>5u\x1b[<u"]);
    assert!(screen.draw(false).ends_with("\x1b[?1002h\x1b[?1006h\x1b=\x1b[>1u"));
}

#[test]
fn a_character_may_come_in_pieces_and_bytes_that_are_none_are_replaced() {
    let mut screen = Screen::new(SIZE);
    assert_eq!(screen.print(b"a\xff\xe7\x95").text, "a\u{fffd}");
    assert_eq!(screen.print(b"\x8c").text, "界");
}

#[test]
fn a_combining_mark_takes_no_cell() {
    let mut screen = Screen::new(SIZE);
    assert_eq!(screen.print("e\u{301}\x1b[6n".as_bytes()).answers, "\x1b[1;2R");
}

#[test]
fn what_is_saved_is_bounded_and_is_the_newest() {
    let mut screen = Screen::new(Size { columns: 100, rows: 4 });
    let row = "\x1b[38;2;100;100;100ma\x1b[38;2;200;200;200mb".repeat(50);
    for _ in 0..1000 {
        screen.print(row.as_bytes());
    }
    screen.print(b"\x1b[0m\r\nnewest");
    let lines = screen.lines();
    assert!(lines.len() < 1_100_000, "{}", lines.len());
    assert!(lines.ends_with("newest"));
}
