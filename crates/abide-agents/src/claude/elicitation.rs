//! An MCP server's questions, which MCP calls elicitation.
//!
//! A form is asked as one question for each field. A link to open, or a form with no fields, is an approval.

use abide_core::agent::{Asking, Observation};
use abide_core::model::{Answer, Author, Choice, Level, Question, RequestKind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Claude;
use super::notices::notify;
use super::permissions::respond;
use crate::adapter::Output;
use crate::consent::fingerprint;
use crate::json::Lenient;

/// No answer may be empty, so this one stands for nothing in a field that is not required.
const LEAVE_EMPTY: &str = "-";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Elicitation {
    by: Author,
    request: Value,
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

impl Claude {
    pub(super) fn handle_elicitation(&mut self, key: &str, request: &Value, out: &mut Output) {
        let by = self.caller_of_server(request["mcp_server_name"].text());
        let elicitation = Elicitation { by, request: request.clone() };
        out.observe(Observation::Asked(elicitation.asking(key, None)));
        self.elicitations.insert(key.into(), elicitation);
    }

    /// The request names no call. It must be filed under a subagent that it is for, or it would be withdrawn
    /// when the agent's own turn ends.
    fn caller_of_server(&self, server: &str) -> Author {
        let server = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let prefix = format!("mcp__{server}__");
        let open = self.calls.values().find(|open| open.call.name.starts_with(&prefix));
        open.map_or(Author::Agent, |open| open.by.clone())
    }

    pub(super) fn answer_elicitation(&mut self, key: &str, answer: &Answer, out: &mut Output) {
        let Some(elicitation) = self.elicitations.get(key) else { return };
        let response = match answer {
            Answer::Deny { .. } => json!({"action": "decline"}),
            Answer::Allow { .. } if elicitation.request["mode"] == "url" => json!({"action": "accept"}),
            Answer::Allow { .. } => json!({"action": "accept", "content": {}}),
            Answer::Reply { texts } => match elicitation.content(texts) {
                Ok(content) => json!({"action": "accept", "content": content}),
                // Claude Code would pass it on unchecked, and the server's call would fail.
                Err(problem) => {
                    return out.observe(Observation::Asked(elicitation.asking(key, Some(problem))));
                }
            },
        };
        self.elicitations.remove(key);
        respond(key, response, out);
    }
}

pub(super) fn report_completion(frame: &Value, out: &mut Output) {
    let server = frame["mcp_server_name"].text();
    notify(Level::Info, &format!("The MCP server {server} has what it asked for."), out);
}

impl Elicitation {
    /// `problem` says what was wrong with the last answer, if the form is being asked again.
    fn asking(&self, key: &str, problem: Option<String>) -> Asking {
        let request = &self.request;
        let server = request["mcp_server_name"].text();
        let title = format!("The MCP server {server} asks: {}", request["message"].text());
        let mut questions: Vec<Question> = self.fields().iter().map(Field::question).collect();
        // A request that has questions is shown by them alone.
        if let Some(first) = questions.first_mut() {
            first.text = format!("{title} — {}", first.text);
        }
        let detail = match request["url"].as_str() {
            Some(url) => format!("Open this page, and allow the request to go on:\n{url}"),
            None => request["description"].text().into(),
        };
        Asking {
            key: key.into(),
            by: self.by.clone(),
            call: None,
            fingerprint: fingerprint(json!([server, title, request["url"], request["requested_schema"]])),
            kind: if questions.is_empty() { RequestKind::Approval } else { RequestKind::Question },
            title,
            detail,
            reason: problem,
            questions,
            offers: Vec::new(),
        }
    }

    /// The fields, in the server's order.
    fn fields(&self) -> Vec<Field<'_>> {
        let form = &self.request["requested_schema"];
        let mut fields = Vec::new();
        for (name, schema) in form["properties"].fields() {
            let is_required = form["required"].list().iter().any(|required| required == name);
            fields.push(Field { name, schema, is_required });
        }
        let order = self.request["property_order"].list();
        fields.sort_by_key(|field| order.iter().position(|name| name == field.name));
        fields
    }

    /// Returns the filled-in form, or else says which answer does not fit.
    fn content(&self, texts: &[String]) -> Result<Map<String, Value>, String> {
        let mut content = Map::new();
        for (field, text) in self.fields().iter().zip(texts) {
            let text = text.trim();
            if text == LEAVE_EMPTY && !field.is_required {
                continue;
            }
            let Some(value) = field.parse(text) else {
                return Err(format!("{text:?} does not fit {}.", field.question().text));
            };
            content.insert(field.name.into(), value);
        }
        Ok(content)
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
        let as_choice = |allowed: Allowed| Choice { label: allowed.label, description: String::new() };
        let choices = self.allowed().into_iter().map(as_choice).collect();
        Question { text, choices, multiple: self.is_list() }
    }

    fn hints(&self) -> Vec<String> {
        let mut hints = Vec::new();
        match self.schema["type"].text() {
            "integer" => hints.push("a whole number".into()),
            "number" => hints.push("a number".into()),
            _ => hints.extend(self.schema["format"].string()),
        }
        for (keyword, words) in [("minimum", "at least"), ("maximum", "at most"), ("default", "usually")] {
            if let Some(value) = self.schema.get(keyword) {
                hints.push(format!("{words} {value}"));
            }
        }
        if !self.is_required {
            hints.push(format!("or {LEAVE_EMPTY} to leave it empty"));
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
        let number = match self.schema["type"].text() {
            "integer" => Value::from(text.parse::<i64>().ok()?),
            "number" => Value::from(text.parse::<f64>().ok()?),
            _ => return Some(text.into()),
        };
        let amount = number.as_f64()?;
        let is_too_small = self.schema["minimum"].as_f64().is_some_and(|minimum| amount < minimum);
        let is_too_large = self.schema["maximum"].as_f64().is_some_and(|maximum| amount > maximum);
        if is_too_small || is_too_large { None } else { Some(number) }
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
