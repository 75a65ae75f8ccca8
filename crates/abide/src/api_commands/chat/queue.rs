//! Taking messages out of a thread's queue, for the user to edit.

use std::time::Duration;

use abide_api::client::{ApiCall, Method, thread_path};
use abide_api::{Accepted, ThreadPage};
use abide_core::Code;
use abide_core::model::Id;
use abide_core::view::MessageView;
use tokio::time::{Instant, sleep};

use crate::client::Client;
use crate::failure::{Exit, Result};

/// How long a stopped agent is given to hand a steer back. The user's next message waits for this.
const HAND_BACK_PATIENCE: Duration = Duration::from_secs(10);
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// A summary has only the head of the queue, and only the start of each text.
pub async fn whole_queue(client: &Client, thread: &str) -> Result<Vec<MessageView>> {
    let whole: ThreadPage = client.call(&ApiCall::get(thread_path(thread, "?limit=1&whole=true"))).await?;
    Ok(whole.page.thread.queue)
}

/// Takes a message out of the queue, and returns its text. That is `None` if the message no longer waits.
pub async fn unqueue(client: &Client, thread: &str, message: Id) -> Result<Option<String>> {
    let queue = whole_queue(client, thread).await?;
    let Some(queued) = queue.into_iter().find(|queued| queued.id == message) else { return Ok(None) };
    if !queued.attachments.is_empty() {
        let hint = format!("`abide queue {thread:.8} edit {message}` keeps them");
        return Err(Exit::Failed.because("a message stays queued, since it would lose its attachments", hint));
    }
    let removal = ApiCall::new(Method::DELETE, thread_path(thread, &format!("/queue/{message}")), &());
    client.call::<Accepted>(&removal).await?;
    Ok(Some(queued.text))
}

/// Unqueues a message after a stop. A steer that was written to the agent is listed, but cannot be removed until the
/// agent has obeyed the stop. No event tells of that moment, so this tries again.
pub async fn take_back(client: &Client, thread: &str, message: Id) -> Result<Option<String>> {
    let deadline = Instant::now() + HAND_BACK_PATIENCE;
    loop {
        match unqueue(client, thread, message).await {
            Err(failure) if failure.code == Some(Code::NotFound) && Instant::now() < deadline => {
                sleep(RETRY_INTERVAL).await;
            }
            outcome => return outcome,
        }
    }
}
