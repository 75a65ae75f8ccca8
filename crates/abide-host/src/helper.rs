//! The short-lived programs that prepare an agent's launch. One that is killed, at a shutdown or for want of
//! memory, says nothing about the user's set-up, and must not pause their thread.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use abide_sys::Signal;

/// More would only put off telling the user about one that is killed every time.
const TRIES: usize = 3;

/// What a helper gave, or else how it ended.
pub type Outcome<T> = Result<T, ExitStatus>;

pub fn outcome(status: ExitStatus) -> Outcome<()> {
    if status.success() { Ok(()) } else { Err(status) }
}

/// A shell reports the signal that ended its command as 128 more.
pub fn was_killed(status: ExitStatus) -> bool {
    let signal = status.signal().or(status.code().map(|code| code - 128));
    [Signal::KILL, Signal::TERM].iter().any(|kill| signal == Some(kill.as_raw()))
}

/// `run` has to be safe to repeat.
pub async fn despite_kills<T, E, F>(run: impl Fn() -> F) -> Result<Outcome<T>, E>
where
    F: Future<Output = Result<Outcome<T>, E>>,
{
    for _ in 1..TRIES {
        match run().await? {
            Err(status) if was_killed(status) => {}
            outcome => return Ok(outcome),
        }
    }
    run().await
}
