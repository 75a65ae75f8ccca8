//! Reaching a living keeper, reading a dead one's log, and sending one away.

use std::io::{self, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use abide_core::problem::Result;
use abide_keeper::frame::Frame;
use abide_keeper::protocol::{Cause, Hello, Order};
use abide_keeper::{KeeperDir, LogText, Reader};
use serde::{Deserialize, Serialize};

use super::KeeperId;
use crate::serving::{LocalStream, Serving};

/// How long to wait before looking again at a keeper that is on its way out.
const EXIT_POLL: Duration = Duration::from_millis(10);
/// A keeper that is told to end its agent has done so long before this.
const DISMISSAL_PATIENCE: Duration = Duration::from_secs(30);

/// If the keeper is alive, the stream beside the reply speaks its protocol.
#[derive(Serialize, Deserialize)]
pub struct ConnectKeeper(pub KeeperId);

/// A machine that cannot tell gives an error, which is never taken for a death.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum KeeperState {
    Alive,
    Dead,
}

impl ConnectKeeper {
    pub(crate) fn serve(self, serving: &Serving) -> Result<KeeperState> {
        let Some(socket) = connect(&self.0.dir(serving.home))? else { return Ok(KeeperState::Dead) };
        serving.stream.set(Some(LocalStream::Socket(socket)));
        Ok(KeeperState::Alive)
    }
}

/// `None` once the keeper is gone.
pub(crate) fn connect(keeper_dir: &KeeperDir) -> io::Result<Option<UnixStream>> {
    while keeper_dir.is_occupied()? {
        match keeper_dir.connect() {
            Err(error) if is_hangup(&error) => std::thread::sleep(EXIT_POLL),
            connected => return connected.map(Some),
        }
    }
    Ok(None)
}

fn is_hangup(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset};
    matches!(error.kind(), ConnectionRefused | ConnectionReset | BrokenPipe)
}

/// Gives a dead keeper's log from `position` on, one file's worth at a time.
#[derive(Serialize, Deserialize)]
pub struct ReadDeadKeeper {
    pub keeper: KeeperId,
    pub position: u64,
}

#[derive(Serialize, Deserialize)]
pub struct DeadKeepersLog {
    /// It is empty at the end.
    pub bytes: Vec<u8>,
    /// The tail of the agent's stderr, for when the keeper died before it could log an exit.
    pub stderr: String,
}

impl ReadDeadKeeper {
    pub(crate) fn serve(self, serving: &Serving) -> Result<DeadKeepersLog> {
        let keeper_dir = self.keeper.dir(serving.home);
        Ok(DeadKeepersLog { bytes: keeper_dir.read_log(self.position)?, stderr: keeper_dir.stderr() })
    }
}

/// Gives what a thread's agents have printed on stderr: all that is kept, or what has come since `from`.
#[derive(Serialize, Deserialize)]
pub struct ReadAgentLog {
    pub thread: String,
    pub from: Option<u64>,
}

impl ReadAgentLog {
    pub(crate) fn serve(self, serving: &Serving) -> Result<LogText> {
        Ok(serving.home.agent_log(&self.thread).read(self.from)?)
    }
}

/// Gives every keeper that has a directory, alive or not.
#[derive(Serialize, Deserialize)]
pub struct ListKeepers;

impl ListKeepers {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Vec<KeeperId>> {
        let entries = std::fs::read_dir(serving.home.keepers())?.flatten();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()).map(KeeperId).collect())
    }
}

/// Ends the agent of a keeper that no thread needs, lets the keeper go, and removes its directory.
#[derive(Serialize, Deserialize)]
pub struct DismissKeeper(pub KeeperId);

impl DismissKeeper {
    pub(crate) fn serve(self, serving: &Serving) -> Result<()> {
        let keeper_dir = self.0.dir(serving.home);
        while let Some(socket) = connect(&keeper_dir)? {
            match release_all(socket) {
                Err(error) if !is_hangup(&error) => return Err(error.into()),
                // It has closed the connection, and gives up its lock a moment later.
                _ => std::thread::yield_now(),
            }
        }
        match keeper_dir.remove() {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// A keeper leaves once its agent has ended and all of its log is released.
fn release_all(mut socket: UnixStream) -> io::Result<()> {
    socket.set_read_timeout(Some(DISMISSAL_PATIENCE))?;
    let hello = read_hello(&socket)?;
    let mut reader = Reader::new(hello.end);
    let mut orders = Vec::new();
    Order::Follow { from: hello.end }.put(&mut orders);
    Order::End { cause: Cause::Ordered }.put(&mut orders);
    let mut bytes = vec![0; 64 << 10];
    loop {
        Order::Release { position: reader.received() }.put(&mut orders);
        socket.write_all(&std::mem::take(&mut orders))?;
        match read_some(&socket, &mut bytes)? {
            0 => return Ok(()),
            length => reader.feed(&bytes[..length], &mut Vec::new())?,
        }
    }
}

fn read_hello(socket: &UnixStream) -> io::Result<Hello> {
    let mut received = Vec::new();
    let mut bytes = [0; 8 << 10];
    loop {
        if let Some(frame) = Frame::parse(&received)? {
            return Ok(serde_json::from_slice(frame.payload)?);
        }
        match read_some(socket, &mut bytes)? {
            0 => return Err(ErrorKind::ConnectionReset.into()),
            length => received.extend(&bytes[..length]),
        }
    }
}

/// Any signal interrupts a read that has a timeout, and the host gets one whenever a child of its own ends.
fn read_some(socket: &UnixStream, bytes: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::io::retry_on_intr(|| rustix::io::read(socket, &mut *bytes))?)
}
