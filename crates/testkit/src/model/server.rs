//! Answers one request from an agent.

use std::io;
use std::net::TcpStream;
use std::sync::Mutex;

use serde_json::json;

use super::api::{Api, error_body};
use super::http::{EventStream, respond};
use super::request::Request;
use super::script::{Reply, Script};
use super::step::{Step, clock_micros, text};
use super::{gemini, messages};
use crate::http_request::HttpRequest;

pub fn serve(mut stream: TcpStream, script: &Mutex<Script>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let http = HttpRequest::read(&stream)?;
    let Some(api) = Api::from_path(&http.path) else {
        if http.path.ends_with("/count_tokens") {
            return respond(&mut stream, 200, "", &json!({"input_tokens": 1000}));
        }
        return respond(&mut stream, 404, "", &json!({}));
    };
    // Gemini CLI makes side calls, such as to choose a model. They are not streamed, and use up no reply.
    if api == Api::Gemini && !http.path.ends_with(":streamGenerateContent") {
        return respond(&mut stream, 200, "", &gemini::answer_side_call(&http.body));
    }

    let request = Request::parse(api, &http)?;
    // OpenCode makes a side call to name the session, which uses up no reply either.
    let asks_for_title =
        api == Api::Chat && request.conversation().contains("Generate a title for this conversation");
    let reply = if asks_for_title {
        Reply { number: 0, steps: vec![text("Title")] }
    } else {
        script.lock().unwrap().answer(&request)
    };

    if let Some(&Step::Fail(status, headers)) = reply.steps.first() {
        respond(&mut stream, status, headers, &error_body(status))
    } else if let Some(Step::FailWithBody(status, body)) = reply.steps.first() {
        respond(&mut stream, *status, "retry-after-ms: 1\r\n", body)
    } else if api == Api::Messages && request.body["stream"] != true {
        send_whole(stream, &request, &reply)
    } else {
        send_streamed(stream, &request, &reply)
    }
}

/// Sends the reply's text, and none of its other steps, as one message.
fn send_whole(mut stream: TcpStream, request: &Request, reply: &Reply) -> io::Result<()> {
    let mut whole_text = String::new();
    for step in &reply.steps {
        if let Step::Text(text) = step {
            whole_text += text;
        }
    }
    let mut message = messages::empty_message(reply.number, &request.body);
    message["content"] = json!([{"type": "text", "text": whole_text}]);
    message["stop_reason"] = json!("end_turn");
    respond(&mut stream, 200, "", &message)
}

fn send_streamed(stream: TcpStream, request: &Request, reply: &Reply) -> io::Result<()> {
    let events = EventStream::begin(stream)?;
    let mut writer = request.api.begin_reply(events, reply.number, &request.body)?;
    for (index, step) in reply.steps.iter().enumerate() {
        match step {
            Step::Text(text) => {
                for word in text.split_inclusive(' ') {
                    writer.word(word)?;
                }
            }
            Step::Think(text) => writer.think(text)?,
            Step::Tool(name, input) => writer.tool(&format!("{}_{index}", reply.number), name, input)?,
            Step::ContextUsed(tokens) => writer.set_context_used(*tokens),
            Step::Hold(hold) => hold.reach_and_await_release(),
            Step::Clock => writer.word(&format!("{} ", clock_micros()))?,
            Step::Sleep(pause) => std::thread::sleep(*pause),
            Step::Drop | Step::Fail(..) | Step::FailWithBody(..) => return Ok(()),
        }
    }
    let has_tools = reply.steps.iter().any(|step| matches!(step, Step::Tool(..)));
    writer.end(has_tools)
}
