//! Damages an agent's lines, mostly so that they are still JSON and get past the parser.

use abide_keeper::{Entry, Record};
use fastrand::Rng;
use serde_json::{Value, json};

/// Now and then drops, repeats or damages a line of `log` from `start` on.
pub fn records(rng: &mut Rng, log: &mut Vec<Record>, start: usize) {
    for mut record in log.split_off(start) {
        let Entry::Line(bytes) = &mut record.entry else {
            log.push(record);
            continue;
        };
        match rng.u8(..40) {
            0 => continue,
            1 => log.extend(
                log.get(rng.usize(..=log.len())).filter(|old| matches!(old.entry, Entry::Line(_))).cloned(),
            ),
            2 => bytes.truncate(rng.usize(..=bytes.len())),
            3..10 => *bytes = line(rng, bytes),
            _ => {}
        }
        log.push(record);
    }
}

/// Replaces a value or two somewhere in it: by an awkward one, or by another of its own.
pub fn line(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let Ok(mut value) = serde_json::from_slice::<Value>(bytes) else { return bytes.into() };
    for _ in 0..rng.u8(1..3) {
        let mut all = Vec::new();
        pointers(&value, String::new(), &mut all);
        let [from, to] = [(); 2].map(|()| rng.choice(&all).unwrap());
        let other = if rng.u8(..4) == 0 { value.pointer(from).unwrap().clone() } else { awkward(rng) };
        *value.pointer_mut(to).unwrap() = other;
    }
    value.to_string().into()
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    let parts: Vec<(String, _)> = match value {
        Value::Array(values) => {
            values.iter().enumerate().map(|(index, part)| (index.to_string(), part)).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, part)| (name.replace('~', "~0").replace('/', "~1"), part)).collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|(name, part)| pointers(part, format!("{here}/{name}"), all));
    all.push(here);
}

fn awkward(rng: &mut Rng) -> Value {
    let numbers =
        [json!(0), json!(-1), json!(u64::MAX), json!(i64::MAX), json!(i64::MIN), json!(1.7e308), json!(0.5)];
    let texts =
        ["", " ", "\n", "\0", "é", "../..", "-", "'", "9999-12-30T00:00:00Z", "-009999-01-03T00:00:00Z"];
    match rng.u8(..8) {
        0..2 => rng.choice(numbers).unwrap(),
        2..4 => json!(rng.choice(texts)),
        4 => json!("𝕏é ".repeat(rng.usize(..2000))),
        _ => rng
            .choice([json!(null), json!(true), json!([]), json!({}), json!([null]), json!([[{}]])])
            .unwrap(),
    }
}
