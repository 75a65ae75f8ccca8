//! `answer`.

use abide_api::client::{ApiCall, escape, thread_path};
use abide_api::{CallerEnv, NewAnswer};
use abide_core::model::{Answer, Question, RequestKind, Scope};
use abide_core::view::RequestView;

use super::calling_agent::forbid_to_agents;
use super::submit;
use crate::args;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::dialog::resolve_choices;
use crate::terminal::format::{answer_command, short_id};
use crate::terminal::render::Renderer;
use crate::terminal::{confirm, is_interactive, print};

/// Someone who types one of these words means to allow, though as a free text it would deny.
const WORDS_OF_CONSENT: [&str; 7] = ["allow", "y", "yes", "ok", "approve", "accept", "always"];

pub async fn run(client: &Client, args: args::Answer) -> Result {
    forbid_to_agents(client.home(), "answer requests")?;
    let thread = client.thread(&args.thread).await?;
    let request = match &args.request {
        Some(id) => thread.requests.iter().find(|request| request.id == *id),
        None => thread.requests.first(),
    };
    let answer = parse_answer(&args, request)?;

    let request_id = match (&args.request, request) {
        // If the named request is no longer open, the host says what became of it.
        (Some(id), _) => id,
        (None, Some(request)) => {
            confirm_unnamed_request(&thread.id, request, &answer)?;
            &request.id
        }
        (None, None) => {
            let hint = format!("`abide show {}`", short_id(&thread.id));
            return Err(Exit::Failed.because("the thread has no open request", hint));
        }
    };
    submit(client, answer_call(&thread.id, request_id, answer)).await
}

pub fn answer_call(thread: &str, request: &str, answer: Answer) -> ApiCall {
    let path = thread_path(thread, &format!("/requests/{}", escape(request)));
    ApiCall::post(path, &NewAnswer { answer, env: Some(CallerEnv::of_this_process()) })
}

fn parse_answer(args: &args::Answer, request: Option<&RequestView>) -> Result<Answer> {
    let questions = match request {
        Some(request) if request.kind == RequestKind::Question => Some(&request.questions),
        _ => None,
    };
    let is_question = questions.is_some();
    let first_word = args.words[0].to_lowercase();
    let other_words = &args.words[1..];
    let has_options = args.always.is_some() || args.reason.is_some();

    if first_word == "allow" && other_words.is_empty() && args.reason.is_none() && !is_question {
        let scope = match args.always.as_deref() {
            Some("thread") => Scope::Thread,
            Some(_) => Scope::Project,
            None => Scope::Once,
        };
        return Ok(Answer::Allow { scope });
    }
    if first_word == "deny" && other_words.is_empty() && args.always.is_none() {
        return Ok(Answer::Deny { reason: args.reason.clone() });
    }
    if first_word == "deny" && !has_options && !is_question {
        return Ok(Answer::Deny { reason: Some(other_words.join(" ")) });
    }
    if WORDS_OF_CONSENT.contains(&first_word.as_str()) && !is_question {
        return Err(Exit::Usage.because("that does not answer an approval", "say `allow` alone, or `deny`"));
    }
    if has_options {
        let message = "--always goes with `allow`, and --reason with `deny`";
        return Err(Exit::Usage.because(message, "see `abide answer --help`"));
    }
    let texts = match questions {
        Some(questions) => replies_to(questions, &args.words),
        None => vec![args.words.join(" ")],
    };
    Ok(Answer::Reply { texts })
}

/// Each word answers one question, in order.
fn replies_to(questions: &[Question], words: &[String]) -> Vec<String> {
    let mut replies = Vec::new();
    for (index, word) in words.iter().enumerate() {
        match questions.get(index) {
            Some(question) => replies.push(resolve_choices(question, word)),
            None => replies.push(word.clone()),
        }
    }
    replies
}

/// The user did not name the request, and so has to see it before it is answered.
fn confirm_unnamed_request(thread: &str, request: &RequestView, answer: &Answer) -> Result<()> {
    if !is_interactive() {
        let message = format!(
            "without a terminal, an answer must name its request. The open one is: {}",
            request.title
        );
        return Err(Exit::Usage.because(message, format!("`{}`", answer_command(thread, request))));
    }
    print(&Renderer::unabridged().request(request))?;
    let question = match answer {
        Answer::Allow { .. } => "Allow this",
        Answer::Reply { .. } if request.kind == RequestKind::Question => "Send your answer",
        _ => "Deny this",
    };
    if !confirm(question)? {
        return Err(Exit::Failed.because("not answered", ""));
    }
    Ok(())
}
