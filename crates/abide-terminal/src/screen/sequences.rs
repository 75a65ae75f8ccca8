//! Finding the escape sequences in output that comes in pieces. The emulator drops those that it does not know.

const ESCAPE: char = '\x1b';
/// A longer sequence carries a picture or a clipboard, and only its start is kept.
const MAX_KEPT_BYTES: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    InText,
    AfterEscape,
    /// In a sequence such as `ESC ( B`.
    InShortSequence,
    /// In a sequence that starts with `ESC [`.
    InControlSequence,
    /// In a title or the like, which goes on until a bell or the next sequence.
    InString,
}

#[derive(Default)]
pub struct Sequences {
    place: Place,
    current: String,
}

impl Sequences {
    /// Calls `found` with each sequence that ends in `text`, but for strings.
    pub fn scan(&mut self, mut text: &str, mut found: impl FnMut(&str)) {
        loop {
            if self.place == Place::InText {
                let Some(start) = memchr::memchr(ESCAPE as u8, text.as_bytes()) else { return };
                text = &text[start..];
            }
            let Some(character) = text.chars().next() else { return };
            text = &text[character.len_utf8()..];
            if self.take(character) {
                found(&self.current);
            }
        }
    }

    /// Returns whether the character completes a sequence.
    fn take(&mut self, character: char) -> bool {
        if character == ESCAPE {
            self.current.clear();
        }
        if self.current.len() < MAX_KEPT_BYTES {
            self.current.push(character);
        }
        let was_in_string = self.place == Place::InString;
        self.place = match (self.place, character) {
            (_, ESCAPE) => Place::AfterEscape,
            // These two cancel any sequence.
            (_, '\x18' | '\x1a') => Place::InText,
            (Place::InString, '\x07' | '\u{9c}') => Place::InText,
            (Place::InString, _) | (_, '\0'..='\x1f') => self.place,
            (Place::AfterEscape, '[') => Place::InControlSequence,
            (Place::AfterEscape, ']' | 'P' | 'X' | '^' | '_') => Place::InString,
            (Place::AfterEscape | Place::InShortSequence, ' '..='/') => Place::InShortSequence,
            (Place::InControlSequence, ' '..='?') => Place::InControlSequence,
            _ => Place::InText,
        };
        self.place == Place::InText && !was_in_string
    }

    /// The start of a sequence whose rest is yet to be printed.
    pub fn unfinished(&self) -> &str {
        if self.place == Place::InText { "" } else { &self.current }
    }
}
