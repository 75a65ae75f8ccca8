//! The host's end of its connection to a keeper.

use std::io::{self, ErrorKind};
use std::time::Duration;

use abide_journal::ThreadNumber;
use abide_keeper::frame::Frame;
use abide_keeper::protocol::{Cause, Hello, Order, put_input};
use abide_keeper::{KeeperDir, Reader, Record};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use crate::crash;
use crate::host::Host;
use abide_core::problem::{Code, Result};

const HELLO_PATIENCE: Duration = Duration::from_secs(10);
/// The most that goes into one commit, so that a flood from one agent holds up nobody for long.
const BATCH_BYTES: usize = 256 << 10;

pub struct Connection {
    pub hello: Hello,
    stream: UnixStream,
    unsent: Vec<u8>,
    written: usize,
    /// What this connection has carried, so that nothing is said twice.
    line: u64,
    busy: Option<bool>,
    released: u64,
    ended: bool,
}

impl Connection {
    /// `None` if the keeper is on its way out.
    pub async fn open(keeper_dir: &KeeperDir) -> Result<Option<Self>> {
        let silent = |_| {
            Code::Internal
                .problem("the agent's keeper is alive, but does not answer", "see if it is suspended")
        };
        match timeout(HELLO_PATIENCE, Self::greet(keeper_dir)).await.map_err(silent)? {
            Ok(connection) => Ok(Some(connection)),
            Err(error) if is_hangup(&error) => {
                sleep(Duration::from_millis(10)).await;
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn greet(keeper_dir: &KeeperDir) -> io::Result<Self> {
        let stream = keeper_dir.connect()?;
        stream.set_nonblocking(true)?;
        let (mut stream, mut bytes) = (UnixStream::from_std(stream)?, Vec::with_capacity(8 << 10));
        loop {
            if let Some(frame) = Frame::parse(&bytes)? {
                let hello = serde_json::from_slice(frame.payload)?;
                return Ok(Self {
                    hello,
                    stream,
                    unsent: Vec::new(),
                    written: 0,
                    line: 0,
                    busy: None,
                    released: 0,
                    ended: false,
                });
            }
            if stream.read_buf(&mut bytes).await? == 0 {
                return Err(ErrorKind::ConnectionReset.into());
            }
        }
    }

    /// Asks for the log from `position` on, or from what the keeper still has of it.
    pub fn follow(&mut self, position: u64) -> Reader {
        let from = position.max(self.hello.start);
        Order::Follow { from }.put(&mut self.unsent);
        Reader::new(from)
    }

    /// Passes on whatever the thread has committed for its keeper.
    pub fn obey(&mut self, host: &Host, number: ThreadNumber) -> Result<()> {
        let orders = host.state().engine.orders(number, self.line)?;
        let lines = crash::subject(|| orders.lines.iter().map(|(_, line)| line.as_str()).collect());
        for (number, line) in &orders.lines {
            crash::point("input-stored", || line.clone());
            put_input(&mut self.unsent, *number, line.as_bytes());
        }
        self.line = orders.sent;
        if self.busy.replace(orders.busy) != Some(orders.busy) {
            Order::Busy { busy: orders.busy }.put(&mut self.unsent);
        }
        if orders.release > self.released {
            self.released = orders.release;
            Order::Release { position: orders.release }.put(&mut self.unsent);
        }
        if orders.end && !std::mem::replace(&mut self.ended, true) {
            Order::End { cause: Cause::Ordered }.put(&mut self.unsent);
        }
        self.write();
        if !orders.lines.is_empty() {
            crash::point("input-written", || lines);
        }
        Ok(())
    }

    /// A keeper that takes no more is found out by reading from it.
    fn write(&mut self) {
        while self.written < self.unsent.len() {
            match self.stream.try_write(&self.unsent[self.written..]) {
                Ok(length) => self.written += length,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(_) => break,
            }
        }
        (self.unsent, self.written) = (Vec::new(), 0);
    }

    /// Sends what is unsent until something has been read. Returns whether the connection is still open.
    /// Nothing is lost by cancelling it.
    pub async fn exchange(&mut self, reader: &mut Reader, records: &mut Vec<Record>) -> Result<bool> {
        loop {
            // Waiting for a socket that is always ready would never let another task run.
            tokio::task::coop::consume_budget().await;
            let interest = if self.unsent.is_empty() {
                Interest::READABLE
            } else {
                Interest::READABLE | Interest::WRITABLE
            };
            self.stream.ready(interest).await?;
            self.write();
            let mut bytes = Vec::with_capacity(BATCH_BYTES);
            match self.stream.try_read_buf(&mut bytes) {
                Ok(0) => return Ok(false),
                Ok(_) => return Ok(reader.feed(&bytes, records).map(|()| true)?),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) if is_hangup(&error) => return Ok(false),
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Tells the keeper that the host is leaving on purpose.
    pub async fn part(mut self) -> Result<()> {
        Order::Goodbye.put(&mut self.unsent);
        Ok(self.stream.write_all(&self.unsent[self.written..]).await?)
    }
}

fn is_hangup(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset)
}

/// Ends the agent in a berth that no thread needs, lets its keeper go, and removes the berth.
pub async fn dismiss(keeper_dir: KeeperDir) {
    let dismissed = async {
        while keeper_dir.is_occupied()? {
            let Some(mut keeper) = Connection::open(&keeper_dir).await? else { continue };
            let (mut reader, mut records) = (keeper.follow(keeper.hello.end), Vec::<Record>::new());
            Order::End { cause: Cause::Ordered }.put(&mut keeper.unsent);
            loop {
                Order::Release { position: reader.received() }.put(&mut keeper.unsent);
                records.clear();
                if !keeper.exchange(&mut reader, &mut records).await? {
                    break;
                }
            }
        }
        match keeper_dir.remove() {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Result::Ok(()),
        }
    };
    if let Err(error) = dismissed.await {
        tracing::warn!("cannot clear {}: {error}", keeper_dir.dir().display());
    }
}
