//! A scripted stand-in for the model's API, on loopback. It records all that the model is sent.

mod api;
mod chat;
mod gemini;
mod messages;
mod responses;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use self::api::{Api, Events};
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
    /// A word that says when it was sent, for a benchmark.
    Clock,
    /// Fails with this status and these headers. Only as the first step.
    Fail(u16, &'static str),
    /// Cuts the connection.
    Drop,
}

pub fn clock_micros() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64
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

/// Delegates to `agent`. The child's replies are those scripted for `name`.
pub fn delegate(name: &str, agent: &str) -> Step {
    Step::Tool(
        "mcp__abide__spawn_subagent",
        json!({"name": name, "agent": agent, "prompt": format!("{CHILD}{name}.")}),
    )
}

const CHILD: &str = "Your name as a child is ";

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
            .wait_timeout_while(state.lock().unwrap(), *PATIENCE, |state| !holds(state))
            .unwrap()
            .1
            .timed_out()
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// Native or delegated.
    pub from_subagent: bool,
    /// The name of the delegated one.
    pub child: Option<String>,
    pub api_key: String,
    pub body: Value,
    pub model: String,
    api: Api,
}

impl Request {
    /// All the text of the conversation that the model was sent.
    pub fn conversation(&self) -> String {
        text_in(&self.body[self.api.conversation()])
    }

    /// What it was sent since it last spoke.
    pub fn news(&self) -> String {
        let messages = self.messages();
        let start = messages.iter().rposition(is_models).map_or(0, |last| last + 1);
        messages[start..].iter().map(text_in).collect()
    }

    fn messages(&self) -> &[Value] {
        self.body[self.api.conversation()].as_array().unwrap()
    }

    /// A child's name comes before the model's first word. Its parent says it only later.
    fn child_named(&self) -> Option<String> {
        let opening: String =
            self.messages().iter().take_while(|message| !is_models(message)).map(text_in).collect();
        let named = opening.lines().find_map(|line| line.trim_start_matches("> ").strip_prefix(CHILD))?;
        Some(named.split_once('.')?.0.into())
    }
}

fn is_models(message: &Value) -> bool {
    message["role"] == "assistant"
        || message["role"] == "model"
        || message["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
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
    cues: Vec<String>,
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
        self.script.lock().unwrap().cues.push(cue.clone());
        self.script.lock().unwrap().replies.push_back((Some(cue), steps.into_iter().collect()));
        self
    }

    /// Drops the replies that were not asked for.
    pub fn forget(&self) -> &Self {
        self.script.lock().unwrap().replies.clear();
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
        let path = parsed.path.unwrap_or_default().split('?').next().unwrap_or_default();
        let api = match Api::at(path) {
            None if path.ends_with("/count_tokens") => {
                return respond(&mut stream, 200, "", &json!({"input_tokens": 1000}));
            }
            None => return respond(&mut stream, 404, "", &json!({})),
            // Gemini CLI's side calls, such as choosing a model.
            Some(Api::Gemini) if !path.ends_with(":streamGenerateContent") => {
                return respond(&mut stream, 200, "", &gemini::chunk(json!({"text": "{}"}), Some("STOP")));
            }
            Some(api) => api,
        };
        let parents = ["x-claude-code-agent-id", "x-codex-parent-thread-id", "x-parent-session-id"];
        let from_subagent = parents.into_iter().any(|name| header(name).is_some());
        let body: Value = serde_json::from_slice(&body)?;
        let model = body["model"].as_str().unwrap_or(path).into();
        let mut request = Request {
            from_subagent,
            child: None,
            api_key: header("x-api-key").unwrap_or_default(),
            body,
            model,
            api,
        };
        request.child = request.child_named();
        request.from_subagent |= request.child.is_some();
        // OpenCode's side call, which names the session.
        let (number, steps) = if api == Api::Chat
            && request.conversation().contains("Generate a title for this conversation")
        {
            (0, vec![text("Title")])
        } else {
            self.next_reply(&request)
        };
        reply(stream, number, &request, steps)
    }

    fn next_reply(&self, request: &Request) -> (usize, Vec<Step>) {
        let (mut script, conversation) = (self.script.lock().unwrap(), request.conversation());
        // A subagent that has started another knows its name too, from later on.
        let opening =
            conversation.match_indices("You are ").map(|(at, _)| &conversation[at..]).find(|rest| {
                rest.split_once('.').is_some_and(|(name, _)| script.cues.contains(&format!("{name}.")))
            });
        let is_next = |cue: &Option<String>| match cue {
            Some(cue) if let Some(child) = &request.child => *cue == format!("You are {child}."),
            Some(cue) => request.from_subagent && opening.is_some_and(|opening| opening.starts_with(cue)),
            None => !request.from_subagent,
        };
        let next = script
            .replies
            .iter()
            .position(|(cue, _)| is_next(cue))
            .and_then(|index| script.replies.remove(index));
        script.requests.push(request.clone());
        (script.requests.len(), next.map_or_else(|| vec![text("ack")], |(_, steps)| steps))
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

fn reply(mut stream: TcpStream, number: usize, request: &Request, steps: Vec<Step>) -> io::Result<()> {
    if let Some(&Step::Fail(status, headers)) = steps.first() {
        return respond(&mut stream, status, headers, &api::error(status));
    }
    if request.api == Api::Messages && request.body["stream"] != true {
        let texts = steps
            .iter()
            .filter_map(|step| if let Step::Text(text) = step { Some(text.as_str()) } else { None });
        let mut message = messages::message(number, &request.body);
        message["content"] = json!([{"type": "text", "text": texts.collect::<String>()}]);
        message["stop_reason"] = json!("end_turn");
        return respond(&mut stream, 200, "", &message);
    }

    let mut out = request.api.open(Events::begin(stream)?, number, request)?;
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Text(text) => text.split_inclusive(' ').try_for_each(|word| out.word(word))?,
            Step::Think(text) => out.think(text)?,
            Step::Tool(name, input) => out.tool(&format!("{number}_{index}"), name, input)?,
            Step::Hold(hold) => {
                hold.set(|state| state.reached = true);
                hold.wait(|state| state.released);
            }
            Step::Clock => out.word(&format!("{} ", clock_micros()))?,
            Step::Sleep(pause) => std::thread::sleep(*pause),
            Step::Drop | Step::Fail(..) => return Ok(()),
        }
    }
    out.end(steps.iter().any(|step| matches!(step, Step::Tool(..))))
}
