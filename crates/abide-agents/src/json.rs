//! Reading JSON that an agent printed. A missing or mistyped field reads as empty, so that a frame which
//! has changed a little still yields all that it can.

use abide_core::agent::Observation;
use abide_core::model::clip;
use serde_json::Value;

pub trait Lenient {
    fn text(&self) -> &str;
    fn owned(&self) -> Option<String>;
    fn list(&self) -> &[Value];
    fn count(&self) -> u64;
    fn is_true(&self) -> bool;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn owned(&self) -> Option<String> {
        self.as_str().map(Into::into)
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn is_true(&self) -> bool {
        self.as_bool().unwrap_or_default()
    }
}

/// The object on this line, or the observation that there is none.
pub fn parse_object(line: &[u8]) -> Result<Value, Box<Observation>> {
    let text = String::from_utf8_lossy(line);
    match serde_json::from_str(&text).or_else(|_| serde_json::from_str(&mend_surrogates(&text))) {
        Ok(object @ Value::Object(_)) => Ok(object),
        _ => Err(Box::new(Observation::Garbled(format!(
            "it is not a JSON object: {}",
            clip(text.trim(), 200)
        )))),
    }
}

/// A settings file as people save it, which may have a byte-order mark, comments and trailing commas.
pub fn parse_settings(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &Default::default()).ok()
}

/// JavaScript cuts strings in the middle of an emoji, and prints the half that is left as an escape that
/// stands for no character. Each of those becomes U+FFFD.
fn mend_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (escape, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (&rest[..12], 12),
            (Some(0xD800..0xE000), _) => ("\u{FFFD}", 6),
            _ => (&rest[..rest.floor_char_boundary(2)], rest.floor_char_boundary(2)),
        };
        mended.push_str(escape);
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_or_a_bad_byte_costs_one_character() {
        let line = b"{\"a\":\"\\ud83d\\ude00 \\ud83d \\\\ud83d \\ude00 \xff\"}";
        assert_eq!(parse_object(line).unwrap()["a"], "😀 \u{FFFD} \\ud83d \u{FFFD} \u{FFFD}");
    }
}
