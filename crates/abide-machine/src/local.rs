//! The machine that this process runs on.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Child;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use abide_core::model::{LOCAL, MachineId};
use abide_core::problem::{Problem, Result};
use abide_workspace::process::Cancellation;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::interface::{Answer, AnyRequest, ByteStream, Machine};
use crate::serving::{LocalStream, MachineHome, Serving};

/// Each request takes a thread from the pool that the host's reads use too, which has twice as many.
const MAX_REQUESTS_AT_ONCE: usize = 256;
/// After a reboot, every thread that was live wants a login shell.
const MAX_LOGIN_SHELLS_AT_ONCE: usize = 16;

#[derive(Clone)]
pub struct LocalMachine {
    requests: Arc<Semaphore>,
    login_shells: Arc<Semaphore>,
    home: Arc<MachineHome>,
    children: Arc<Mutex<Vec<Child>>>,
}

/// Cancels a request when its caller stops waiting for it.
struct CancelOnDrop(Option<Cancellation>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        if let Some(cancellation) = &self.0 {
            cancellation.cancel();
        }
    }
}

impl LocalMachine {
    pub fn new(home: MachineHome) -> Self {
        Self {
            requests: Arc::new(Semaphore::new(MAX_REQUESTS_AT_ONCE)),
            login_shells: Arc::new(Semaphore::new(MAX_LOGIN_SHELLS_AT_ONCE)),
            home: Arc::new(home),
            children: Arc::default(),
        }
    }

    /// The host calls this whenever a child process has ended.
    pub fn reap_children(&self) {
        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        children.retain_mut(|child| matches!(child.try_wait(), Ok(None)));
    }

    async fn serve_on_a_thread(&self, request: AnyRequest) -> Result<Answer> {
        let cancellation = Cancellation::default();
        // A git that is killed half way through one of these would leave the repository locked.
        let must_finish = matches!(
            request,
            AnyRequest::ApplyRestore(_)
                | AnyRequest::Commit(_)
                | AnyRequest::MergeBranch(_)
                | AnyRequest::SyncWorktree(_)
                | AnyRequest::RemoveWorktree(_)
                | AnyRequest::MakeRepository(_)
                | AnyRequest::UnpackCommits(_)
                | AnyRequest::ReadWork(_)
                | AnyRequest::SetBranch(_)
                | AnyRequest::TakeUpWork(_)
                | AnyRequest::ForgetWork(_)
                | AnyRequest::LeaveWorktree(_)
        );
        let _cancel = CancelOnDrop((!must_finish).then(|| cancellation.clone()));

        let machine = self.clone();
        let served = tokio::task::spawn_blocking(move || {
            let serving = Serving {
                home: &machine.home,
                cancellation: &cancellation,
                children: &machine.children,
                stream: Cell::new(None),
            };
            let reply = as_if_sent(request).serve(&serving)?;
            Result::Ok((as_if_sent(reply), serving.stream.take()))
        });
        let (reply, stream) = served.await.map_err(io::Error::from)??;
        Ok(Answer { reply, stream: stream.map(into_async).transpose()? })
    }
}

impl Machine for LocalMachine {
    fn serve(&self, request: AnyRequest) -> BoxFuture<'_, Result<Answer>> {
        let served = async move {
            // The wait for a turn does not count against the request's time limit.
            let _shell_turn = match request {
                AnyRequest::LoginEnvironment(_) => Some(self.login_shells.acquire().await),
                _ => None,
            };
            let _turn = self.requests.acquire().await;
            match time_limit(&request) {
                Some((limit, too_slow)) => tokio::time::timeout(limit, self.serve_on_a_thread(request))
                    .await
                    .map_err(|_| too_slow)?,
                None => self.serve_on_a_thread(request).await,
            }
        };
        served.boxed()
    }

    fn id(&self) -> MachineId {
        MachineId::local()
    }

    fn name(&self) -> &str {
        LOCAL
    }

    fn home(&self) -> &Path {
        &self.home.dir
    }

    fn until_lost(&self) -> BoxFuture<'_, Problem> {
        std::future::pending().boxed()
    }
}

/// How long a request may take, and what to say if it takes longer.
fn time_limit(request: &AnyRequest) -> Option<(Duration, Problem)> {
    match request {
        AnyRequest::Fetch(request) => Some(request.time_limit()),
        AnyRequest::PushBranch(request) => Some(request.time_limit()),
        AnyRequest::LoginEnvironment(request) => Some(request.time_limit()),
        AnyRequest::RestoreHistory(request) => Some(request.time_limit()),
        AnyRequest::RunProgram(request) => Some(request.time_limit()),
        AnyRequest::TakeSnapshot(request) => Some(request.time_limit()),
        _ => None,
    }
}

/// In a debug build each request and reply goes through JSON, so that every test shows it would survive a connection.
fn as_if_sent<T: Serialize + DeserializeOwned>(value: T) -> T {
    if !cfg!(debug_assertions) {
        return value;
    }
    let json = serde_json::to_vec(&value).expect("a machine's messages are plain data");
    serde_json::from_slice(&json).expect("a machine's messages can be read back")
}

fn into_async(stream: LocalStream) -> io::Result<Box<dyn ByteStream>> {
    let socket = match stream {
        LocalStream::Bytes(bytes) => return Ok(Box::new(Cursor::new(bytes))),
        LocalStream::Socket(socket) => socket,
        LocalStream::File(file) => send_from_a_thread(file)?,
    };
    socket.set_nonblocking(true)?;
    Ok(Box::new(tokio::net::UnixStream::from_std(socket)?))
}

/// The thread also closes the file. That takes 50 ms for a large temporary one, whose pages are freed then.
fn send_from_a_thread(mut file: File) -> io::Result<UnixStream> {
    let (mut sending, receiving) = UnixStream::pair()?;
    thread::Builder::new().spawn(move || io::copy(&mut file, &mut sending))?;
    Ok(receiving)
}
