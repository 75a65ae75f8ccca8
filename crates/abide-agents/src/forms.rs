//! The forms that an MCP server asks the user to fill in. Each field becomes a question.

use abide_core::model::{Choice, Question};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::json::Lenient;

/// No answer may be empty, so this one stands for nothing in a field that is not required.
const LEAVE_EMPTY: &str = "-";

/// The keywords that bound a number, a text and a list, each with the unit that it counts in.
const BOUNDS: [(&str, &str, &str); 3] = [
    ("minimum", "maximum", ""),
    ("minLength", "maxLength", " characters"),
    ("minItems", "maxItems", " choices"),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Form {
    /// Who asks, and what for.
    heading: String,
    /// The JSON schema of the answer: an object whose fields are plain values, or lists of given words.
    schema: Value,
    /// The names of the fields in the server's order, if the agent passes that on.
    #[serde(default)]
    order: Vec<String>,
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    is_required: bool,
}

/// One of the values that a field can have.
struct Allowed {
    label: String,
    value: Value,
}

impl Form {
    pub fn new(heading: String, schema: &Value) -> Self {
        Self { heading, schema: schema.clone(), order: Vec::new() }
    }

    pub fn in_order(self, order: Vec<String>) -> Self {
        Self { order, ..self }
    }

    pub fn questions(&self) -> Vec<Question> {
        let mut questions: Vec<Question> = self.fields().iter().map(Field::question).collect();
        // A request that has questions is shown by them alone.
        if let Some(first) = questions.first_mut() {
            first.text = format!("{} — {}", self.heading, first.text);
        }
        questions
    }

    /// Takes an answer for each question. Returns the content for the server, or says which answer does not fit.
    pub fn fill_in(&self, answers: &[String]) -> Result<Value, String> {
        let mut content = Map::new();
        for (field, answer) in self.fields().iter().zip(answers) {
            let answer = answer.trim();
            if answer == LEAVE_EMPTY && !field.is_required {
                continue;
            }
            let Some(value) = field.parse(answer).filter(|value| field.is_within_bounds(value)) else {
                return Err(format!("{answer:?} does not fit {}.", field.question().text));
            };
            content.insert(field.name.into(), value);
        }
        Ok(content.into())
    }

    fn fields(&self) -> Vec<Field<'_>> {
        let mut fields = Vec::new();
        for (name, schema) in self.schema["properties"].fields() {
            let is_required = self.schema["required"].list().iter().any(|required| required == name);
            fields.push(Field { name, schema, is_required });
        }
        fields.sort_by_key(|field| self.order.iter().position(|name| name == field.name));
        fields
    }
}

impl Field<'_> {
    fn is_list(&self) -> bool {
        self.schema["type"] == "array"
    }

    fn question(&self) -> Question {
        let mut text = self.schema["title"].as_str().unwrap_or(self.name).to_owned();
        if let Some(description) = self.schema["description"].as_str() {
            text += &format!(": {description}");
        }
        let hints = self.hints();
        if !hints.is_empty() {
            text += &format!(" ({})", hints.join(", "));
        }
        Question { text, choices: self.choices(), multiple: self.is_list() }
    }

    fn choices(&self) -> Vec<Choice> {
        let mut labels: Vec<String> = self.allowed().into_iter().map(|allowed| allowed.label).collect();
        let default = &self.schema["default"];
        if labels.is_empty() && !default.is_null() {
            labels.push(default.string().unwrap_or_else(|| default.to_string()));
        }
        let as_choice = |label| Choice { label, description: String::new() };
        let mut choices: Vec<Choice> = labels.into_iter().map(as_choice).collect();
        if !self.is_required {
            choices.push(Choice { label: LEAVE_EMPTY.into(), description: "Leave it empty".into() });
        }
        choices
    }

    fn hints(&self) -> Vec<String> {
        let mut hints = Vec::new();
        match self.schema["type"].text() {
            "integer" => hints.push("a whole number".into()),
            "number" => hints.push("a number".into()),
            _ => hints.extend(self.schema["format"].string()),
        }
        for (least, most, unit) in BOUNDS {
            for (keyword, words) in [(least, "at least"), (most, "at most")] {
                if self.schema[keyword].is_number() {
                    hints.push(format!("{words} {}{unit}", self.schema[keyword]));
                }
            }
        }
        if !self.schema["default"].is_null() {
            hints.push(format!("usually {}", self.schema["default"]));
        }
        hints
    }

    /// It is empty if the field is not a choice.
    fn allowed(&self) -> Vec<Allowed> {
        if self.schema["type"] == "boolean" {
            let yes = Allowed { label: "Yes".into(), value: true.into() };
            let no = Allowed { label: "No".into(), value: false.into() };
            return vec![yes, no];
        }
        let schema = if self.is_list() { &self.schema["items"] } else { self.schema };
        let with_title = |value: &Value, title: &Value| Allowed {
            label: title.as_str().unwrap_or(value.text()).into(),
            value: value.clone(),
        };
        let mut allowed = Vec::new();
        for (index, value) in schema["enum"].list().iter().enumerate() {
            allowed.push(with_title(value, &schema["enumNames"][index]));
        }
        for option in schema["oneOf"].list().iter().chain(schema["anyOf"].list()) {
            allowed.push(with_title(&option["const"], &option["title"]));
        }
        allowed
    }

    fn parse(&self, text: &str) -> Option<Value> {
        if self.is_list() {
            return self.parse_list(text);
        }
        let allowed = self.allowed();
        if !allowed.is_empty() {
            return find_choice(&allowed, text);
        }
        match self.schema["type"].text() {
            "integer" => text.parse::<i64>().ok().map(Value::from),
            "number" => text.parse::<Number>().ok().map(Value::from),
            _ => Some(text.into()),
        }
    }

    fn is_within_bounds(&self, value: &Value) -> bool {
        let size = match value {
            Value::String(text) => text.chars().count() as f64,
            Value::Array(picked) => picked.len() as f64,
            _ => value.as_f64().unwrap_or_default(),
        };
        BOUNDS.iter().all(|(least, most, _)| {
            let is_too_small = self.schema[least].as_f64().is_some_and(|least| size < least);
            let is_too_large = self.schema[most].as_f64().is_some_and(|most| size > most);
            !is_too_small && !is_too_large
        })
    }

    /// The choices come with commas between them. A label may hold a comma too, so pieces are joined until they match.
    fn parse_list(&self, text: &str) -> Option<Value> {
        let allowed = self.allowed();
        let mut values = Vec::new();
        let mut unmatched = Vec::new();
        for piece in text.split(',') {
            unmatched.push(piece);
            if let Some(value) = find_choice(&allowed, unmatched.join(",").trim()) {
                values.push(value);
                unmatched.clear();
            }
        }
        if unmatched.is_empty() { Some(values.into()) } else { None }
    }
}

fn find_choice(allowed: &[Allowed], text: &str) -> Option<Value> {
    let exact = allowed.iter().find(|choice| choice.label == text || choice.value == text);
    let choice = exact.or_else(|| allowed.iter().find(|choice| choice.label.eq_ignore_ascii_case(text)))?;
    Some(choice.value.clone())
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
        let form = Form::new(String::new(), &json!({"properties": properties}));
        let fill_in = |answers: [&str; 5]| form.fill_in(&answers.map(String::from));

        let content = json!({"a": false, "b": ["x", "y"], "c": "s", "d": 1.5});
        assert_eq!(fill_in(["no", "Ex, y", "Small", "1.5", "-"]), Ok(content));
        assert!(fill_in(["no", "Ex, z", "Small", "1.5", "-"]).unwrap_err().contains("does not fit b"));
    }

    #[test]
    fn an_answer_outside_its_fields_bounds_does_not_fit() {
        for (field, fitting, unfitting) in [
            (json!({"type": "integer", "minimum": 2}), "2", "1"),
            (json!({"type": "string", "maxLength": 2}), "éé", "abc"),
            (json!({"type": "array", "items": {"enum": ["a", "b"]}, "maxItems": 1}), "a", "a, b"),
        ] {
            let form = Form::new(String::new(), &json!({"properties": {"field": field}}));
            assert!(form.fill_in(&[fitting.into()]).is_ok(), "{field}");
            assert!(form.fill_in(&[unfitting.into()]).is_err(), "{field}");
        }
    }
}
