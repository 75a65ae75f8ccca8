//! When following a thread is over, and what the command then says and exits with.

use abide_core::model::{Id, RequestKind, ResponseState};
use abide_core::view::{Page, RequestView, Settlement};

use crate::failure::{Exit, Failure, Result};
use crate::responses::responses_to;
use crate::terminal::format::{answer_command, short_id};

/// Returns `None` while there is more to wait for. If the command `asks_in_place`, an open request does not
/// end it.
pub fn outcome_of(page: &Page, message: Option<Id>, asks_in_place: bool) -> Option<Result> {
    let thread = &page.thread;
    let ours = responses_to(page, message).last();
    let newest = page.responses.last();
    // A summary lists only the head of a long queue. A message that is nowhere else is taken to be behind that.
    let may_be_unlisted = message.is_some() && ours.is_none() && thread.queue_length > thread.queue.len();
    let is_queued = may_be_unlisted || thread.queue.iter().any(|queued| Some(queued.id) == message);

    let settlement = match (ours, newest) {
        // The thread has gone on to another message, so ours is done with.
        (Some(ours), Some(newest)) if ours.id != newest.id => match ours.state {
            ResponseState::Failed => Settlement::Failed,
            ResponseState::Stopped => Settlement::Stopped,
            _ => Settlement::Completed,
        },
        (None, _) if message.is_some() && !is_queued => {
            return Some(Err(Exit::Failed.because("the message was taken out of the queue", "")));
        }
        _ => thread.settled?,
    };

    let continue_hint = format!("`abide continue {}`", short_id(&thread.id));
    let queue_note = if is_queued { "; the message waits in the queue" } else { "" };
    let failure = match settlement {
        Settlement::Completed => return Some(Ok(Exit::Completed)),
        Settlement::NeedsUser => match thread.requests.first() {
            Some(_) if asks_in_place => return None,
            Some(request) => needs_answer(&thread.id, request),
            None => {
                let reason = thread.pause.as_ref().map_or("", |pause| pause.text.as_str());
                Exit::NeedsUser.because(format!("the thread is paused. {reason}"), continue_hint)
            }
        },
        Settlement::Stopped => {
            let hint = if is_queued { continue_hint.as_str() } else { "" };
            Exit::Failed.because(format!("the thread was stopped{queue_note}"), hint)
        }
        Settlement::Failed => {
            let error = ours.or(newest).and_then(|response| response.error.as_deref());
            Exit::Failed.because(
                format!("{}{queue_note}", error.unwrap_or("the turn failed")),
                format!("{continue_hint} tries it again; `abide send` and `abide set` try something else"),
            )
        }
    };
    Some(Err(failure))
}

fn needs_answer(thread: &str, request: &RequestView) -> Failure {
    let command = answer_command(thread, request);
    if request.kind == RequestKind::Trust {
        Exit::NeedsUser.because(
            format!("{}:\n{}", request.title, request.detail),
            format!("`{command}`; `abide run --trust` answers beforehand"),
        )
    } else {
        Exit::NeedsUser
            .because(format!("the agent is waiting for you: {}", request.title), format!("`{command}`"))
    }
}
