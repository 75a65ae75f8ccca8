//! A scripted stand-in for the model's API, on loopback. It records all that the model is sent.

mod api;
mod chat;
mod gemini;
mod hold;
mod http;
mod messages;
mod request;
mod responses;
mod script;
mod server;
mod step;
mod writer;

use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

pub use self::hold::Hold;
pub use self::request::Request;
use self::script::Script;
pub use self::step::{Step, bash, clock_micros, delegate, subagent, text};

#[derive(Clone)]
pub struct Model {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Model {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let model = Self { url, script: Arc::default() };
        let script = model.script.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let script = script.clone();
                // The result is dropped, because an error is only an agent that was killed in mid-reply.
                thread::spawn(move || server::serve(stream, &script));
            }
        });
        model
    }

    /// Scripts the next reply to the main conversation. Past the script, every reply is "ack".
    pub fn replies(&self, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.script.lock().unwrap().push(None, steps.into_iter().collect());
        self
    }

    /// Scripts the next reply to the subagent of this name, be that a native or a delegated one.
    pub fn replies_as(&self, subagent: &str, steps: impl IntoIterator<Item = Step>) -> &Self {
        self.script.lock().unwrap().push(Some(subagent), steps.into_iter().collect());
        self
    }

    /// Drops the replies that were not asked for.
    pub fn forget(&self) -> &Self {
        self.script.lock().unwrap().clear_replies();
        self
    }

    /// Returns the requests of the main conversation.
    pub fn requests(&self) -> Vec<Request> {
        self.all_requests().into_iter().filter(|request| !request.from_subagent).collect()
    }

    pub fn all_requests(&self) -> Vec<Request> {
        self.script.lock().unwrap().requests.clone()
    }

    /// Returns the last request of the main conversation.
    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("the model was never called")
    }
}
