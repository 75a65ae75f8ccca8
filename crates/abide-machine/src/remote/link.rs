//! The host's end of one connection to another machine. Once it is lost it stays so, and the host dials again.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abide_core::model::MachineId;
use abide_core::problem::{Code, Problem, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;
use yamux::Mode;

use super::dialing::{Dialed, Dialing};
use super::shell::Shell;
use super::streams::{LastHeard, Opener, Streams, beat};
use super::wire::{self, Reply};
use crate::interface::{Answer, AnyRequest, ByteStream, Machine};

/// A link counts as lost after this, which is four heartbeats.
const SILENCE_PATIENCE: Duration = Duration::from_secs(20);

pub struct Link {
    machine: MachineId,
    home: PathBuf,
    opener: Opener,
    last_heard: LastHeard,
    lost: watch::Receiver<Option<Problem>>,
    task: AbortHandle,
}

impl Link {
    /// `tool_calls` is given each connection that an agent's tools there make to the host.
    pub async fn dial(
        dialing: &Dialing,
        shell: Shell,
        tool_calls: mpsc::UnboundedSender<Box<dyn ByteStream>>,
    ) -> Result<Self> {
        let Dialed { command, input, output, home } = dialing.dial(shell).await?;
        let mut streams = Streams::over(output, input, Mode::Client);
        let opener = streams.opener.clone();
        let last_heard = streams.last_heard.clone();
        let (tell_of_loss, lost) = watch::channel(None);

        let name = dialing.machine.name.clone();
        let task = tokio::spawn(async move {
            let how = streams.run(SILENCE_PATIENCE, |call| drop(tool_calls.send(Box::new(call)))).await;
            let message = format!("{name} does not answer: {how}");
            tell_of_loss.send_replace(Some(
                Code::Unreachable.problem(message, "see that it is on, and can be reached"),
            ));
            drop(command);
        });
        let link = Self {
            machine: dialing.machine.clone(),
            home,
            opener,
            last_heard,
            lost,
            task: task.abort_handle(),
        };
        let Some(heartbeats) = link.opener.open().await else { return Err(link.until_lost().await) };
        tokio::spawn(beat(heartbeats));
        Ok(link)
    }

    pub fn is_lost(&self) -> bool {
        self.lost.borrow().is_some()
    }

    pub fn silent_for(&self) -> Duration {
        self.last_heard.get().elapsed()
    }

    async fn exchange(&self, request: AnyRequest) -> std::io::Result<Result<Answer>> {
        let mut stream = self.opener.open().await.ok_or(ErrorKind::NotConnected)?;
        wire::send(&mut stream, &request).await?;
        let Reply { outcome, has_stream } = wire::receive(&mut stream).await?;
        let stream = has_stream.then(|| Box::new(stream) as Box<dyn ByteStream>);
        Ok(outcome.map(|reply| Answer { reply, stream }))
    }

    /// The user would otherwise look for the cause on their own machine.
    fn as_from_there(&self, problem: Problem) -> Problem {
        let code = if problem.code == Code::Unconfirmed { Code::Internal } else { problem.code };
        Problem { code, message: format!("on {}, {}", self.name(), problem.message), hint: problem.hint }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Machine for Link {
    fn serve(&self, request: AnyRequest) -> BoxFuture<'_, Result<Answer>> {
        let served = async move {
            match self.exchange(request).await {
                Ok(answer) => answer.map_err(|problem| self.as_from_there(problem)),
                Err(_) if self.is_lost() => Err(self.until_lost().await),
                Err(error) => {
                    let message = format!("{} gave no proper reply: {error}", self.name());
                    Err(Code::Internal.problem(message, "see that its abide is the same as the host's"))
                }
            }
        };
        served.boxed()
    }

    fn id(&self) -> MachineId {
        self.machine.clone()
    }

    fn name(&self) -> &str {
        &self.machine.name
    }

    fn home(&self) -> &Path {
        &self.home
    }

    fn until_lost(&self) -> BoxFuture<'_, Problem> {
        let mut lost = self.lost.clone();
        let problem = async move {
            let told = lost.wait_for(Option::is_some).await.ok().and_then(|problem| problem.clone());
            told.unwrap_or_else(|| {
                Code::Unreachable.problem("a bug in abide ended the link", "please report it")
            })
        };
        problem.boxed()
    }
}
