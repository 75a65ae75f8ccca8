//! `queue`.

use abide_api::client::{ApiCall, Method, thread_path};
use abide_api::{CallerEnv, EditQueued, ThreadPage, WithEnv};

use super::calling_agent::check_work_stays_limited;
use super::input::read_prompt;
use super::submit;
use crate::args::QueueEdit;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::render::Renderer;

pub async fn run(client: &Client, thread: &str, edit: Option<QueueEdit>) -> Result {
    let Some(edit) = edit else { return show(client, thread).await };
    if matches!(edit, QueueEdit::Edit { .. } | QueueEdit::Send { .. }) {
        check_work_stays_limited(client).await?;
    }
    let path_of = |message: u64| thread_path(thread, &format!("/queue/{message}"));
    let call = match edit {
        QueueEdit::Edit { message, prompt } => {
            let body = EditQueued { prompt: Some(read_prompt(prompt)?), position: None };
            ApiCall::new(Method::PATCH, path_of(message), &body)
        }
        QueueEdit::Move { message, position } => {
            // The user counts from 1, and the API from 0.
            let body = EditQueued { prompt: None, position: Some(position as usize - 1) };
            ApiCall::new(Method::PATCH, path_of(message), &body)
        }
        QueueEdit::Send { message } => {
            ApiCall::post(path_of(message) + "/send", &WithEnv { env: Some(CallerEnv::of_this_process()) })
        }
        QueueEdit::Remove { message } => ApiCall::new(Method::DELETE, path_of(message), &()),
    };
    submit(client, call).await
}

async fn show(client: &Client, thread: &str) -> Result {
    let whole = ApiCall::get(thread_path(thread, "?limit=1&whole=true"));
    let thread = client.call::<ThreadPage>(&whole).await?.page.thread;
    if thread.queue.is_empty() {
        eprintln!("The queue is empty.");
    }
    print(&Renderer::abridged().queue(&thread))?;
    Ok(Exit::Completed)
}
