//! What is worth telling a user who is away.

use serde::Serialize;

use super::{Settlement, ThreadView, Viewer, request_id};
use crate::Thread;
use crate::model::{Id, PauseReason};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    Finished,
    Failed,
    NeedsUser,
}

/// Each alert that holds for a thread, with what it is about.
#[derive(Default)]
pub struct Alerts(Vec<(Alert, String)>);

impl Alerts {
    pub fn new_since(self, before: &Alerts) -> Option<Alert> {
        self.0.into_iter().find(|alert| !before.0.contains(alert)).map(|(alert, _)| alert)
    }
}

impl Thread {
    /// A child's show on its parent. The user's own stop, of the work or of the host, is no news.
    pub fn alerts(&self) -> Alerts {
        let response =
            || self.response.iter().filter(|_| self.unread).map(|response| response.id.to_string());
        let (alert, subjects): (_, Vec<_>) = match self.settled().filter(|_| self.parent.is_none()) {
            Some(Settlement::Completed) => (Alert::Finished, response().collect()),
            Some(Settlement::Failed) => (Alert::Failed, response().collect()),
            Some(Settlement::NeedsUser) => {
                let pause = self.shown_pause().filter(|pause| pause.reason != PauseReason::Held);
                (
                    Alert::NeedsUser,
                    self.request_ids().into_iter().chain(pause.map(|pause| pause.text)).collect(),
                )
            }
            Some(Settlement::Stopped) | None => return Alerts::default(),
        };
        Alerts(subjects.into_iter().map(|subject| (alert, subject)).collect())
    }

    /// Of its open requests, and of those of its children.
    pub(crate) fn request_ids(&self) -> Vec<String> {
        let own = self.open_requests().map(|request| request_id(&self.id, request.item.id));
        own.chain(
            self.children.iter().flat_map(|entry| &entry.child).flat_map(|child| child.requests.clone()),
        )
        .collect()
    }
}

impl Viewer<'_> {
    /// The request, the pause, the error or the answer that an alert is about.
    pub fn about(&self, alert: Alert, thread: &Thread) -> String {
        let text = if alert == Alert::NeedsUser {
            let ThreadView { mut requests, pause, .. } = self.summary(thread);
            requests.pop().map(|request| request.title).or(pause.map(|pause| pause.text))
        } else {
            let response = self.past.response_before(Id(u64::MAX)).map(|response| self.response(&response));
            response.and_then(|response| response.error.or(response.answer))
        };
        text.unwrap_or_default()
    }
}
