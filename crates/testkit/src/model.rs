//! A scripted stand-in for Anthropic's Messages API, on loopback. It records all that the model is sent.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::PATIENCE;

/// One step of a reply.
#[derive(Clone)]
pub enum Step {
    /// Streamed a word at a time. Texts that follow each other, holds aside, are one block.
    Text(String),
    Think(String),
    Tool(&'static str, Value),
    /// The reply stops here until the test lets it go on.
    Hold(Hold),
    /// Paces a reply, for a benchmark.
    Sleep(Duration),
    /// Fails with this status and these headers. Only as the first step.
    Fail(u16, &'static str),
    /// Cuts the connection.
    Drop,
}

pub fn text(text: impl Into<String>) -> Step {
    Step::Text(text.into())
}

pub fn bash(command: &str) -> Step {
    Step::Tool("Bash", json!({"command": command}))
}

/// Starts a subagent, whose replies are those scripted for `name`.
pub fn subagent(name: &str, background: bool) -> Step {
    let prompt = format!("You are {name}.");
    Step::Tool(
        "Agent",
        json!({"description": name, "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": background}),
    )
}

#[derive(Clone, Default)]
pub struct Hold(Arc<(Mutex<HoldState>, Condvar)>);

#[derive(Default)]
struct HoldState {
    reached: bool,
    released: bool,
}

impl Hold {
    pub fn step(&self) -> Step {
        Step::Hold(self.clone())
    }

    #[track_caller]
    pub fn await_reached(&self) {
        assert!(self.wait(|state| state.reached), "the model's reply never got to its hold");
    }

    pub fn release(&self) {
        self.set(|state| state.released = true);
    }

    fn set(&self, change: impl FnOnce(&mut HoldState)) {
        change(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
    }

    fn wait(&self, holds: impl Fn(&HoldState) -> bool) -> bool {
        let (state, changed) = &*self.0;
        !changed
            .wait_timeout_while(state.lock().unwrap(), PATIENCE, |state| !holds(state))
            .unwrap()
            .1
            .timed_out()
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub from_subagent: bool,
    pub api_key: String,
    pub body: Value,
}

impl Request {
    /// All the text of the conversation that the model was sent.
    pub fn conversation(&self) -> String {
        text_in(&self.body["messages"])
    }

    /// What it was sent since it last spoke.
    pub fn news(&self) -> String {
        let messages = self.body["messages"].as_array().unwrap();
        let start =
            messages.iter().rposition(|message| message["role"] == "assistant").map_or(0, |last| last + 1);
        messages[start..].iter().map(text_in).collect()
    }
}

fn text_in(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(values) => values.iter().map(text_in).collect(),
        Value::Object(fields) => fields.values().map(text_in).collect(),
        _ => String::new(),
    }
}

#[derive(Default)]
struct Script {
    /// Each with the subagent that it is for.
    replies: VecDeque<(Option<String>, Vec<Step>)>,
    requests: Vec<Request>,
}

#[derive(Clone)]
pub struct Model {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Model {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), script: Arc::default() };
        let served = model.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let model = served.clone();
                // An error here is an agent that was killed in mid-reply.
                std::thread::spawn(move || model.serve(stream));
            }
        });
        model
    }

    /// Scripts the next reply to the main conversation. Past the script, every reply is "ack".
    pub fn replies(&self, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.script.lock().unwrap().replies.push_back((None, steps.into_iter().collect()));
        self
    }

    pub fn replies_as(&self, subagent: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        let cue = format!("You are {subagent}.");
        self.script.lock().unwrap().replies.push_back((Some(cue), steps.into_iter().collect()));
        self
    }

    /// The requests of the main conversation.
    pub fn requests(&self) -> Vec<Request> {
        self.all_requests().into_iter().filter(|request| !request.from_subagent).collect()
    }

    pub fn all_requests(&self) -> Vec<Request> {
        self.script.lock().unwrap().requests.clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("the model was never called")
    }

    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let (mut reader, mut head) = (BufReader::new(stream.try_clone()?), Vec::new());
        while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let header = |name: &str| {
            let header = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
            Some(String::from_utf8_lossy(header.value).into_owned())
        };
        let mut body = vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        match parsed.path.unwrap_or_default().split('?').next() {
            Some("/v1/messages") => {}
            Some("/v1/messages/count_tokens") => {
                return respond(&mut stream, 200, "", &json!({"input_tokens": 1000}));
            }
            _ => return respond(&mut stream, 404, "", &json!({})),
        }

        let (from_subagent, api_key) =
            (header("x-claude-code-agent-id").is_some(), header("x-api-key").unwrap_or_default());
        let request = Request { from_subagent, api_key, body: serde_json::from_slice(&body)? };
        let (number, steps) = {
            let (mut script, opening) = (self.script.lock().unwrap(), text_in(&request.body["messages"][0]));
            let is_next = |cue: &Option<String>| {
                cue.as_ref().map_or(!from_subagent, |cue| from_subagent && opening.contains(cue))
            };
            let next = script
                .replies
                .iter()
                .position(|(cue, _)| is_next(cue))
                .and_then(|index| script.replies.remove(index));
            script.requests.push(request.clone());
            (script.requests.len(), next.map_or_else(|| vec![text("ack")], |(_, steps)| steps))
        };
        reply(&mut stream, number, &request.body, steps)
    }
}

fn respond(stream: &mut TcpStream, status: u16, headers: &str, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    let head = format!(
        "content-type: application/json\r\ncontent-length: {}\r\nconnection: close\r\n{headers}",
        body.len()
    );
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\n{head}\r\n{body}").as_bytes())
}

fn reply(stream: &mut TcpStream, number: usize, request: &Value, steps: Vec<Step>) -> io::Result<()> {
    if let Some(&Step::Fail(status, headers)) = steps.first() {
        let kinds = [
            (400, "invalid_request_error"),
            (401, "authentication_error"),
            (429, "rate_limit_error"),
            (529, "overloaded_error"),
        ];
        let kind = kinds.iter().find(|(known, _)| *known == status).map_or("api_error", |(_, kind)| kind);
        return respond(
            stream,
            status,
            headers,
            &json!({"type": "error", "error": {"type": kind, "message": format!("scripted {status}")}}),
        );
    }
    let stop_reason =
        if steps.iter().any(|step| matches!(step, Step::Tool(..))) { "tool_use" } else { "end_turn" };
    let mut message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": request["model"], "content": [],
        "stop_reason": null, "stop_sequence": null, "usage": {"input_tokens": 100, "output_tokens": 1},
    });
    if request["stream"] != true {
        let texts = steps
            .iter()
            .filter_map(|step| if let Step::Text(text) = step { Some(text.as_str()) } else { None });
        message["content"] = json!([{"type": "text", "text": texts.collect::<String>()}]);
        message["stop_reason"] = json!("end_turn");
        return respond(stream, 200, "", &message);
    }

    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
    let mut out = Stream { stream, index: 0, in_text: false };
    out.event("message_start", json!({"message": message}))?;
    for step in steps {
        match step {
            Step::Text(text) => out.text(&text)?,
            Step::Think(text) => {
                let deltas = [
                    json!({"type": "thinking_delta", "thinking": text}),
                    json!({"type": "signature_delta", "signature": "c2ln"}),
                ];
                out.block(json!({"type": "thinking", "thinking": "", "signature": ""}), &deltas)?;
            }
            Step::Tool(name, input) => {
                let start = json!({"type": "tool_use", "id": format!("toolu_{number}_{}", out.index + usize::from(out.in_text)), "name": name, "input": {}});
                out.block(start, &[json!({"type": "input_json_delta", "partial_json": input.to_string()})])?;
            }
            Step::Hold(hold) => {
                hold.set(|state| state.reached = true);
                hold.wait(|state| state.released);
            }
            Step::Sleep(pause) => std::thread::sleep(pause),
            Step::Drop | Step::Fail(..) => return Ok(()),
        }
    }
    out.end_text()?;
    out.event(
        "message_delta",
        json!({"delta": {"stop_reason": stop_reason, "stop_sequence": null}, "usage": {"output_tokens": 20}}),
    )?;
    out.event("message_stop", json!({}))
}

struct Stream<'a> {
    stream: &'a mut TcpStream,
    index: usize,
    in_text: bool,
}

impl Stream<'_> {
    /// `type` comes first, as it does from the real API.
    fn event(&mut self, kind: &str, fields: Value) -> io::Result<()> {
        let fields: String =
            fields.as_object().unwrap().iter().map(|(name, value)| format!(",\"{name}\":{value}")).collect();
        self.stream.write_all(format!("event: {kind}\ndata: {{\"type\":\"{kind}\"{fields}}}\n\n").as_bytes())
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        if !std::mem::replace(&mut self.in_text, true) {
            self.event(
                "content_block_start",
                json!({"index": self.index, "content_block": {"type": "text", "text": ""}}),
            )?;
        }
        text.split_inclusive(' ')
            .try_for_each(|word| self.delta(&json!({"type": "text_delta", "text": word})))
    }

    fn delta(&mut self, delta: &Value) -> io::Result<()> {
        self.event("content_block_delta", json!({"index": self.index, "delta": delta}))
    }

    fn end_text(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.in_text) { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> io::Result<()> {
        self.index += 1;
        self.event("content_block_stop", json!({"index": self.index - 1}))
    }

    fn block(&mut self, start: Value, deltas: &[Value]) -> io::Result<()> {
        self.end_text()?;
        self.event("content_block_start", json!({"index": self.index, "content_block": start}))?;
        deltas.iter().try_for_each(|delta| self.delta(delta))?;
        self.end_block()
    }
}
