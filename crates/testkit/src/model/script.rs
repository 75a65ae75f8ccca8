//! The replies that a test has scripted, and the choice of one for each request.

use std::collections::VecDeque;

use super::request::Request;
use super::step::{Step, subagent_prompt, text};

#[derive(Default)]
pub struct Script {
    replies: VecDeque<ScriptedReply>,
    /// The name of every subagent that has ever had a reply scripted.
    subagents: Vec<String>,
    pub requests: Vec<Request>,
}

struct ScriptedReply {
    /// The subagent that it is for. A reply to the main conversation has none.
    subagent: Option<String>,
    steps: Vec<Step>,
}

/// The reply that was chosen for a request.
pub struct Reply {
    /// The request's number, from which the ids in the reply are made.
    pub number: usize,
    pub steps: Vec<Step>,
}

impl Script {
    pub fn push(&mut self, subagent: Option<&str>, steps: Vec<Step>) {
        if let Some(name) = subagent {
            self.subagents.push(name.into());
        }
        self.replies.push_back(ScriptedReply { subagent: subagent.map(Into::into), steps });
    }

    pub fn clear_replies(&mut self) {
        self.replies.clear();
    }

    /// Records `request`, and takes the first reply that is scripted for its sender.
    pub fn answer(&mut self, request: &Request) -> Reply {
        let sender = self.subagent_name(request);
        let index = self.replies.iter().position(|reply| match &reply.subagent {
            Some(name) => request.from_subagent && sender.as_ref() == Some(name),
            None => !request.from_subagent,
        });
        let steps = match index {
            Some(index) => self.replies.remove(index).unwrap().steps,
            None => vec![text("ack")],
        };
        self.requests.push(request.clone());
        Reply { number: self.requests.len(), steps }
    }

    fn subagent_name(&self, request: &Request) -> Option<String> {
        if request.child.is_some() {
            return request.child.clone();
        }
        // A subagent that has started another has that one's prompt too, but later than its own.
        let conversation = request.conversation();
        let prompt_position = |name: &str| conversation.find(&subagent_prompt(name));
        let mentioned = self.subagents.iter().filter(|name| prompt_position(name).is_some());
        mentioned.min_by_key(|name| prompt_position(name)).cloned()
    }
}
