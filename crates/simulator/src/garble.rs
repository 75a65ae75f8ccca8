//! Damages an agent's lines, mostly so that they are still JSON and get past the parser.

use abide_keeper::{Entry, Record};
use fastrand::Rng;
use serde_json::{Value, json};

/// Now and then drops, repeats or damages a line of `log` from `start` on.
pub fn records(rng: &mut Rng, log: &mut Vec<Record>, start: usize) {
    for mut record in log.split_off(start) {
        if let Entry::Line(bytes) = &mut record.entry {
            match rng.u8(..40) {
                0 => continue,
                1 => repeat_earlier_line(rng, log),
                2 => bytes.truncate(rng.usize(..=bytes.len())),
                3..10 => *bytes = replace_values(rng, bytes),
                _ => {}
            }
        }
        log.push(record);
    }
}

fn repeat_earlier_line(rng: &mut Rng, log: &mut Vec<Record>) {
    let index = rng.usize(..=log.len());
    if let Some(earlier) = log.get(index)
        && matches!(earlier.entry, Entry::Line(_))
    {
        log.push(earlier.clone());
    }
}

/// Replaces a value or two somewhere in a line of JSON: by an awkward one, or by another of the line's own.
fn replace_values(rng: &mut Rng, line: &[u8]) -> Vec<u8> {
    let Ok(mut value) = serde_json::from_slice::<Value>(line) else { return line.into() };
    for _ in 0..rng.u8(1..3) {
        let mut pointers = Vec::new();
        collect_pointers(&value, String::new(), &mut pointers);
        let source = rng.choice(&pointers).unwrap();
        let target = rng.choice(&pointers).unwrap();
        let replacement =
            if rng.u8(..4) == 0 { value.pointer(source).unwrap().clone() } else { awkward_value(rng) };
        *value.pointer_mut(target).unwrap() = replacement;
    }
    value.to_string().into()
}

/// Adds the JSON pointers to `value`, which is at `pointer`, and to all that is inside it.
fn collect_pointers(value: &Value, pointer: String, pointers: &mut Vec<String>) {
    match value {
        Value::Array(elements) => {
            for (index, element) in elements.iter().enumerate() {
                collect_pointers(element, format!("{pointer}/{index}"), pointers);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let escaped_name = name.replace('~', "~0").replace('/', "~1");
                collect_pointers(field, format!("{pointer}/{escaped_name}"), pointers);
            }
        }
        _ => {}
    }
    pointers.push(pointer);
}

fn awkward_value(rng: &mut Rng) -> Value {
    let numbers =
        [json!(0), json!(-1), json!(u64::MAX), json!(i64::MAX), json!(i64::MIN), json!(1.7e308), json!(0.5)];
    let texts =
        ["", " ", "\n", "\0", "é", "../..", "-", "'", "9999-12-30T00:00:00Z", "-009999-01-03T00:00:00Z"];
    let others = [json!(null), json!(true), json!([]), json!({}), json!([null]), json!([[{}]])];
    match rng.u8(..8) {
        0..2 => rng.choice(numbers).unwrap(),
        2..4 => json!(rng.choice(texts)),
        4 => json!("𝕏é ".repeat(rng.usize(..2000))),
        _ => rng.choice(others).unwrap(),
    }
}
