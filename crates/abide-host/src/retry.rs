//! What a runner or a job does about an error, such as a full disk: it says so on the thread, waits a moment,
//! and starts over from what is committed.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use abide_core::problem::{Code, Problem, Result};
use abide_journal::ThreadNumber;
use futures_util::FutureExt;

use crate::host::Host;

const DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Retries {
    /// It is kept so that a lasting problem is logged only once.
    pub last_problem: Option<Problem>,
}

impl Retries {
    pub async fn report_and_wait(
        &mut self,
        host: &Host,
        number: ThreadNumber,
        thread_id: &str,
        problem: Problem,
    ) {
        if self.last_problem.as_ref() != Some(&problem) {
            tracing::warn!("thread {thread_id}: {problem}");
        }
        host.store.report_trouble(number, problem.clone()).await;
        self.last_problem = Some(problem);
        tokio::select! {
            () = tokio::time::sleep(DELAY) => {}
            () = host.phase.until_leaving() => {}
        }
    }
}

/// A bug in one thread's work must not end the task that runs the thread.
pub async fn panic_as_error<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let bug =
        |_| Err(Code::Internal.problem("a bug in abide stopped this thread's work", "please report it"));
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(bug)
}
