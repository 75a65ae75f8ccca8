//! The forms that an MCP server asks the user to fill in. Each field becomes a question.

use abide_core::model::{Choice, Question};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::json::Lenient;

/// The answer that leaves out an optional field, since an answer cannot be empty.
const SKIP: &str = "Skip";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Form {
    /// Who asks, and what for.
    pub heading: String,
    /// The JSON schema of the answer: an object whose fields are plain values, or lists of given words.
    pub schema: Value,
}

/// One of the values that a field offers.
struct Offered {
    label: String,
    value: Value,
}

impl Form {
    pub fn questions(&self) -> Vec<Question> {
        let mut questions = Vec::new();
        for (name, field) in self.schema["properties"].fields() {
            let mut text = field["title"].as_str().unwrap_or(name).to_owned();
            if let Some(description) = field["description"].as_str() {
                text.push_str(&format!(" ({description})"));
            }
            if questions.is_empty() {
                text = format!("{} {text}", self.heading);
            }
            let mut labels: Vec<String> =
                offered_by(field).into_iter().map(|offered| offered.label).collect();
            if labels.is_empty() && !field["default"].is_null() {
                labels.push(field["default"].string().unwrap_or_else(|| field["default"].to_string()));
            }
            if !self.is_required(name) {
                labels.push(SKIP.into());
            }
            let choices = labels.into_iter().map(|label| Choice { label, description: String::new() });
            questions.push(Question { text, choices: choices.collect(), multiple: field["type"] == "array" });
        }
        questions
    }

    /// Takes an answer for each question. Returns the content for the server, or says which answer does not fit.
    pub fn fill_in(&self, answers: &[String]) -> Result<Value, String> {
        let mut content = Map::new();
        for ((name, field), answer) in self.schema["properties"].fields().zip(answers) {
            let answer = answer.trim();
            if answer.eq_ignore_ascii_case(SKIP) && !self.is_required(name) {
                continue;
            }
            let Some(value) = value_of(field, answer) else {
                return Err(format!("The field {name} cannot be {answer:?}. Its definition is {field}."));
            };
            content.insert(name.clone(), value);
        }
        Ok(content.into())
    }

    fn is_required(&self, name: &str) -> bool {
        self.schema["required"].list().iter().any(|required| required == name)
    }
}

/// The list is empty for a field that takes any text or number.
fn offered_by(field: &Value) -> Vec<Offered> {
    if field["type"] == "boolean" {
        return vec![
            Offered { label: "Yes".into(), value: true.into() },
            Offered { label: "No".into(), value: false.into() },
        ];
    }
    let field = if field["type"] == "array" { &field["items"] } else { field };
    let mut offered = Vec::new();
    for (index, value) in field["enum"].list().iter().enumerate() {
        let label = field["enumNames"][index].as_str().unwrap_or(value.text());
        offered.push(Offered { label: label.into(), value: value.clone() });
    }
    for option in field["oneOf"].list().iter().chain(field["anyOf"].list()) {
        offered.push(Offered { label: option["title"].text().into(), value: option["const"].clone() });
    }
    offered
}

fn value_of(field: &Value, answer: &str) -> Option<Value> {
    let offered = offered_by(field);
    let pick = |answer: &str| {
        let exact = offered.iter().find(|one| one.label == answer || one.value == answer);
        let picked = exact.or_else(|| offered.iter().find(|one| one.label.eq_ignore_ascii_case(answer)))?;
        Some(picked.value.clone())
    };
    match field["type"].text() {
        "array" => match pick(answer) {
            Some(only) => Some(vec![only].into()),
            None => answer.split(',').map(|part| pick(part.trim())).collect(),
        },
        _ if !offered.is_empty() => pick(answer),
        "integer" => answer.parse::<i64>().ok().map(Value::from),
        "number" => answer.parse::<serde_json::Number>().ok().map(Value::from),
        _ => Some(answer.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn answers_become_the_values_that_their_fields_take() {
        let properties = json!({
            "a": {"type": "boolean"},
            "b": {"type": "array", "items": {"anyOf": [{"const": "x", "title": "Ex"}, {"const": "y", "title": "Why"}]}},
            "c": {"type": "string", "enum": ["s"], "enumNames": ["Small"]},
            "d": {"type": "number"},
            "e": {"type": "string"},
        });
        let form = Form { heading: String::new(), schema: json!({"properties": properties}) };
        let fill_in = |answers: [&str; 5]| form.fill_in(&answers.map(String::from));

        let content = json!({"a": false, "b": ["x", "y"], "c": "s", "d": 1.5});
        assert_eq!(fill_in(["no", "Ex, y", "Small", "1.5", "Skip"]), Ok(content));
        assert!(fill_in(["no", "Ex, z", "Small", "1.5", "Skip"]).unwrap_err().contains("field b"));
    }
}
