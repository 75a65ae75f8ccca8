//! Reading JSON that an agent printed or that a user saved.
//!
//! Every object is read with its fields sorted by name. Approvals are remembered by digests of JSON text,
//! which must not depend on the order in which an agent printed the fields.

use abide_core::agent::Observation;
use abide_core::model::clip;
use serde_json::Value;

/// A missing or mistyped field reads as empty, so that a frame which has changed a little still yields
/// all that it can.
pub trait Lenient {
    fn text(&self) -> &str;
    /// Unlike the other methods, this one says whether the value was there.
    fn string(&self) -> Option<String>;
    fn list(&self) -> &[Value];
    /// The strings in a list, with `separator` between them.
    fn joined(&self, separator: &str) -> String;
    fn fields(&self) -> impl Iterator<Item = (&String, &Value)>;
    fn count(&self) -> u64;
    fn is_true(&self) -> bool;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn string(&self) -> Option<String> {
        self.as_str().map(String::from)
    }

    fn list(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn joined(&self, separator: &str) -> String {
        let texts: Vec<&str> = self.list().iter().map(Value::text).collect();
        texts.join(separator)
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn is_true(&self) -> bool {
        self.as_bool().unwrap_or_default()
    }
}

/// Adds up counts that an agent gave, which may be of any size.
pub fn sum_of_counts<const N: usize>(counts: [&Value; N]) -> u64 {
    counts.into_iter().map(Value::count).fold(0, u64::saturating_add)
}

/// Returns a copy of `object` that lacks the field `name`.
pub fn without_field(object: &Value, name: &str) -> Value {
    let mut copy = object.clone();
    if let Some(fields) = copy.as_object_mut() {
        fields.retain(|field, _| field != name);
    }
    copy
}

/// Returns the object on this line, or the observation that there is none.
pub fn parse_object(line: &[u8]) -> Result<Value, Box<Observation>> {
    let text = || String::from_utf8_lossy(line);
    let parsed = serde_json::from_slice(line).or_else(|_| serde_json::from_str(&mend_surrogates(&text())));
    if let Ok(object @ Value::Object(_)) = parsed {
        return Ok(sorted(object));
    }
    let reason = format!("it is not a JSON object: {}", clip(text().trim(), 200));
    Err(Box::new(Observation::Garbled(reason)))
}

/// Parses a settings file as people save it, which may be with a byte-order mark, comments and trailing commas.
pub fn parse_settings(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok().map(sorted)
}

pub fn parse_toml(text: &str) -> Option<Value> {
    toml::from_str(text).ok().map(sorted)
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// The length of an escape such as `\ud83d`.
const ESCAPE_BYTES: usize = 6;

/// JavaScript cuts strings in the middle of an emoji, and prints the half that is left as an escape that
/// stands for no character. Each of those becomes U+FFFD.
fn mend_surrogates(json: &str) -> String {
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        mended.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let first = escaped_unit(rest);
        let second = rest.get(ESCAPE_BYTES..).and_then(escaped_unit);
        let length = match (first, second) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 2 * ESCAPE_BYTES,
            (Some(0xD800..0xE000), _) => {
                mended.push('\u{FFFD}');
                rest = &rest[ESCAPE_BYTES..];
                continue;
            }
            // The next character goes with the backslash, since it may be another backslash.
            _ => rest.floor_char_boundary(2),
        };
        mended.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    mended + rest
}

/// Returns the UTF-16 code unit whose escape `text` starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_or_a_bad_byte_costs_one_character() {
        let line = b"{\"a\":\"\\ud83d\\ude00 \\ud83d \\\\ud83d \\ude00 \xff\"}";
        assert_eq!(parse_object(line).unwrap()["a"], "😀 \u{FFFD} \\ud83d \u{FFFD} \u{FFFD}");
    }

    #[test]
    fn the_order_of_fields_is_forgotten() {
        let object = parse_object(br#"{"b":{"d":1,"c":2},"a":3}"#).unwrap();
        assert_eq!(object.to_string(), r#"{"a":3,"b":{"c":2,"d":1}}"#);
    }
}
