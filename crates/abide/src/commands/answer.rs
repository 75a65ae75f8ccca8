//! `answer`.

use std::io::IsTerminal;

use abide_api::{NewAnswer, ThreadPage};
use abide_core::model::{Answer, RequestKind, Scope};
use abide_core::view::RequestView;
use abide_host::Home;
use abide_host::environment::MARKER;

use crate::args;
use crate::client::{ApiCall, Client, escape, own_env, thread_path};
use crate::failure::{Exit, Result};
use crate::terminal::dialog::chosen;
use crate::terminal::text::short_id;
use crate::terminal::{print, rows};

/// The thread whose agent is running this command, if one of this home's is.
pub fn calling_thread(home: &Home) -> Option<String> {
    home.marked_thread(&std::env::var(MARKER).ok()?).map(Into::into)
}

pub fn is_run_by_agent(home: &Home) -> bool {
    calling_thread(home).is_some()
}

/// The command that would answer `request`.
pub fn hint(thread: &str, request: &RequestView) -> String {
    let words = match request.kind {
        RequestKind::Question => vec!["TEXT"; request.questions.len()].join(" "),
        _ => "allow|deny".into(),
    };
    format!("`abide answer {} {words} --request {}`", short_id(thread), request.id)
}

pub async fn run(client: &Client, args: args::Answer) -> Result {
    if is_run_by_agent(&client.starter.home) {
        return Err(Exit::Failed.because("an agent may not answer requests", "leave it to the user"));
    }
    let ThreadPage { page, .. } = client.call(&ApiCall::get(thread_path(&args.thread, "?limit=1"))).await?;
    let (thread, open) = (&page.thread.id, &page.thread.requests);
    let shown = open.iter().find(|request| args.request.as_ref().is_none_or(|id| *id == request.id));
    let answer = answer_of(&args, shown)?;
    let request = match (&args.request, shown) {
        (Some(id), _) => id,
        (None, None) => {
            return Err(Exit::Failed
                .because("the thread has no open request", format!("`abide show {}`", short_id(thread))));
        }
        (None, Some(request)) if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() => {
            let why = format!(
                "without a terminal, an answer must name its request. The open one is: {}",
                request.title
            );
            return Err(Exit::Usage.because(why, hint(thread, request)));
        }
        (None, Some(request)) if confirm(request, &answer)? => &request.id,
        (None, Some(_)) => return Err(Exit::Failed.because("not answered", "")),
    };
    let path = thread_path(thread, &format!("/requests/{}", escape(request)));
    super::store(client, ApiCall::post(path, &NewAnswer { answer, env: own_env() })).await
}

fn answer_of(args: &args::Answer, request: Option<&RequestView>) -> Result<Answer> {
    let questions = request.map_or(&[][..], |request| &request.questions);
    let is_question = request.is_some_and(|request| request.kind == RequestKind::Question);
    let scope = match args.always.as_deref() {
        Some("thread") => Scope::Thread,
        Some(_) => Scope::Project,
        None => Scope::Once,
    };
    let (first, rest) = (args.words[0].to_lowercase(), &args.words[1..]);
    match (first.as_str(), rest, &args.reason, scope) {
        ("allow", [], None, scope) if !is_question => Ok(Answer::Allow { scope }),
        ("deny", [], reason, Scope::Once) => Ok(Answer::Deny { reason: reason.clone() }),
        ("deny", reason, None, Scope::Once) if !is_question => {
            Ok(Answer::Deny { reason: Some(reason.join(" ")) })
        }
        // Any other text would deny it, which is not what these words mean.
        ("allow" | "y" | "yes" | "ok" | "approve" | "accept" | "always", ..) if !is_question => {
            Err(Exit::Usage.because("that does not answer an approval", "say `allow` alone, or `deny`"))
        }
        (_, _, None, Scope::Once) if is_question => {
            let text = |(index, word): (usize, &String)| {
                questions.get(index).map_or(word.clone(), |question| chosen(question, word))
            };
            Ok(Answer::Reply { texts: args.words.iter().enumerate().map(text).collect() })
        }
        (_, _, None, Scope::Once) => Ok(Answer::Reply { texts: vec![args.words.join(" ")] }),
        _ => Err(Exit::Usage
            .because("--always goes with `allow`, and --reason with `deny`", "see `abide answer --help`")),
    }
}

fn confirm(request: &RequestView, answer: &Answer) -> Result<bool> {
    print(&rows::Rows::new(true).card(request, None))?;
    let verb = match answer {
        Answer::Allow { .. } => "Allow this",
        Answer::Reply { .. } if request.kind == RequestKind::Question => "Send your answer",
        _ => "Deny this",
    };
    Ok(crate::terminal::confirm(verb)?)
}
