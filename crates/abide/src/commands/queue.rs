//! `queue`.

use abide_api::{EditQueued, ThreadPage};
use hyper::Method;

use crate::args::QueueEdit;
use crate::client::{ApiCall, Client, thread_path};
use crate::content::read_prompt;
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::rows::Rows;

pub async fn run(client: &Client, thread: &str, edit: Option<QueueEdit>) -> Result {
    let path = |message: u64| thread_path(thread, &format!("/queue/{message}"));
    let call = match edit {
        Some(QueueEdit::Edit { message, prompt }) => ApiCall::new(
            Method::PATCH,
            path(message),
            &EditQueued { prompt: Some(read_prompt(prompt)?), position: None },
        ),
        Some(QueueEdit::Move { message, position }) => ApiCall::new(
            Method::PATCH,
            path(message),
            &EditQueued { prompt: None, position: Some(position as usize - 1) },
        ),
        Some(QueueEdit::Remove { message }) => ApiCall::new(Method::DELETE, path(message), &()),
        None => {
            let ThreadPage { page, .. } = client.call(&ApiCall::get(thread_path(thread, "?limit=1"))).await?;
            if page.thread.queue.is_empty() {
                eprintln!("The queue is empty.");
            }
            print(&Rows::new(false).queue(&page.thread))?;
            return Ok(Exit::Completed);
        }
    };
    super::store(client, call).await
}
