//! Text as the search index knows it: words without their case or accents.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A longer word is data, such as base64, and is known by its start.
const TOKEN_BYTES: usize = 64;

/// The text as a reader would see it, with each character in one form.
pub fn normalize(text: &str) -> Cow<'_, str> {
    let text = without_escape_sequences(text);
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect::<String>().into() }
}

fn without_escape_sequences(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    // Each line is stripped by itself, so that a sequence which never ends takes no more than its line.
    for line in text.split('\n') {
        plain.extend(anstream::adapter::strip_str(line));
        plain.push('\n');
    }
    plain.pop();
    plain.into()
}

/// In a script with no spaces, and among emoji, each character is a word, and a query is a phrase of them.
fn stands_alone(c: char) -> bool {
    matches!(c as u32,
        0xE00..0xF00 | 0x1000..0x10A0 | 0x1780..0x1800 // Thai, Lao, Myanmar, Khmer
        | 0x3040..0xA000 | 0xAC00..0xD7B0 | 0xF900..0xFB00 | 0xFF66..0xFFA0 // Chinese, Japanese, Korean
        | 0x2600..0x27C0 | 0x1F300..0x40000 // emoji, and rare ideographs
    )
}

/// Where each word of a normalized text is.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut chars = text.char_indices().peekable();
    let joins = |c: char| c.is_alphanumeric() || is_combining_mark(c);
    std::iter::from_fn(move || {
        loop {
            match chars.next()? {
                (start, c) if stands_alone(c) => return Some(start..start + c.len_utf8()),
                (start, c) if c.is_alphanumeric() => {
                    while chars.next_if(|(_, c)| joins(*c) && !stands_alone(*c)).is_some() {}
                    return Some(start..chars.peek().map_or(text.len(), |(end, _)| *end));
                }
                _ => {}
            }
        }
    })
}

/// Where the parts of a word such as `parseHTTPHeader` are. It is empty if the word is all one.
pub fn humps(text: &str, word: Range<usize>) -> Vec<Range<usize>> {
    let bytes = &text.as_bytes()[..word.end.min(word.start + TOKEN_BYTES)];
    let is_hump = |&at: &usize| {
        bytes[at].is_ascii_uppercase()
            && (!bytes[at - 1].is_ascii_uppercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    let mut parts = Vec::new();
    let mut start = word.start;
    for hump in (word.start + 1..bytes.len()).filter(is_hump) {
        parts.push(start..hump);
        start = hump;
    }
    if !parts.is_empty() {
        parts.push(start..word.end);
    }
    parts
}

/// The word without its case or accents.
pub fn fold(word: &str) -> String {
    let word = &word[..word.floor_char_boundary(TOKEN_BYTES)];
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    if word.starts_with(stands_alone) {
        return word.nfkc().collect();
    }
    let mut folded = String::new();
    // By way of capitals, so that ß meets SS and ς meets σ.
    let letters = word.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    for letter in letters {
        decompose_compatible(letter, |c| {
            if c.is_alphanumeric() && !is_combining_mark(c) {
                folded.push(c);
            }
        });
    }
    // Unicode does not take these for letters with accents. People do.
    folded.replace('ø', "o").replace('ł', "l").replace('đ', "d")
}

/// All the words in order, and after them the parts of those that have any.
pub fn for_index(text: &str) -> String {
    let text = normalize(text);
    let mut whole = String::with_capacity(text.len());
    let mut parts = String::new();
    for word in words(&text) {
        push_folded(&mut whole, &text[word.clone()]);
        for part in humps(&text, word) {
            push_folded(&mut parts, &text[part]);
        }
    }
    whole + &parts
}

/// Most words are ASCII, and are folded where they land, with no string of their own.
fn push_folded(words: &mut String, word: &str) {
    if word.is_ascii() {
        let start = words.len();
        words.push_str(&word[..word.len().min(TOKEN_BYTES)]);
        words[start..].make_ascii_lowercase();
    } else {
        words.push_str(&fold(word));
    }
    words.push(' ');
}
