//! The modes that the emulator does not keep. Most of them choose what the keyboard and the mouse send.

use std::collections::BTreeSet;

/// Undoes any mode that a program may have set, and leaves the cursor where it is on the ordinary screen.
pub const RESET_MODES: &str = concat!(
    // Cancel any unfinished sequence, and any draw that is being held back.
    "\x18\x1b[?2026l",
    // Entering the alternate screen first saves the cursor, which leaving it restores.
    "\x1b[?1049h\x1b[<99u\x1b[?1049l",
    // The margins and the origin, each of which moves the cursor.
    "\x1b7\x1b[r\x1b[?6l\x1b8",
    // The mouse, the focus and pasting.
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?2004l",
    // The keyboard.
    "\x1b[?1l\x1b>\x1b[>4m\x1b[<99u",
    // How text and the cursor are drawn.
    "\x1b[4l\x1b[20l\x1b[?7h\x1b(B\x1b)B\x0f\x1b[0m\x1b[0 q\x1b[?25h",
);

/// Each of these takes the place of the others, and turning any off turns the mouse off.
const MOUSE_TRACKING: [u16; 3] = [1000, 1002, 1003];
const FOCUS_AND_MOUSE_ENCODINGS: [u16; 4] = [1004, 1005, 1006, 1015];
const MAX_KEYBOARD_LEVELS: usize = 16;

#[derive(Default)]
pub struct Modes {
    /// The numbers of the private modes that are on.
    private: BTreeSet<u16>,
    has_application_keypad: bool,
    /// These hold the sequences that set them.
    cursor_shape: String,
    modified_keys: String,
    /// The stack of kitty's keyboard protocol.
    keyboard_levels: Vec<String>,
}

impl Modes {
    pub fn note(&mut self, sequence: &str) {
        match sequence {
            "\x1bc" => *self = Self::default(),
            "\x1b=" => self.has_application_keypad = true,
            "\x1b>" => self.has_application_keypad = false,
            _ => self.note_control_sequence(sequence),
        }
    }

    fn note_control_sequence(&mut self, sequence: &str) {
        let between = |start: &str, end: &str| sequence.strip_prefix(start)?.strip_suffix(end);
        if let Some(numbers) = between("\x1b[?", "h") {
            self.switch(numbers, true);
        } else if let Some(numbers) = between("\x1b[?", "l") {
            self.switch(numbers, false);
        } else if between("\x1b[", " q").is_some() {
            self.cursor_shape = sequence.into();
        } else if between("\x1b[>4", "m").is_some() {
            self.modified_keys = sequence.into();
        } else if between("\x1b[>", "u").is_some() && self.keyboard_levels.len() < MAX_KEYBOARD_LEVELS {
            self.keyboard_levels.push(sequence.into());
        } else if let Some(count) = between("\x1b[<", "u") {
            let left = self.keyboard_levels.len().saturating_sub(count.parse().unwrap_or(1));
            self.keyboard_levels.truncate(left);
        }
    }

    fn switch(&mut self, numbers: &str, is_on: bool) {
        for number in numbers.split(';').filter_map(|number| number.parse().ok()) {
            if MOUSE_TRACKING.contains(&number) {
                self.private.retain(|other| !MOUSE_TRACKING.contains(other));
            } else if !FOCUS_AND_MOUSE_ENCODINGS.contains(&number) {
                continue;
            }
            if is_on {
                self.private.insert(number);
            } else {
                self.private.remove(&number);
            }
        }
    }

    /// Returns the output that sets them again after [`RESET_MODES`].
    pub fn restore(&self) -> String {
        let mut out: String = self.private.iter().map(|number| format!("\x1b[?{number}h")).collect();
        if self.has_application_keypad {
            out += "\x1b=";
        }
        out += &self.cursor_shape;
        out += &self.modified_keys;
        out += &self.keyboard_levels.concat();
        out
    }
}
