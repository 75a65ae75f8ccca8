//! Many streams over one connection, and noticing when that has gone silent.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::compat::{Compat, FuturesAsyncReadCompatExt, TokioAsyncReadCompatExt};
use tokio_util::io::InspectReader;
use yamux::{Config, Connection, ConnectionError, Mode};

use crate::interface::ByteStream;

/// Each end says something this often, so that the other can tell a quiet link from a dead one.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// Each live thread has a stream to its keeper, and a few for its requests.
const MAX_STREAMS: usize = 16_384;
/// Each stream may have 256 KiB on its way. A fast one is given more, out of this.
const SPARE_WINDOW_BYTES: usize = 32 << 20;

pub type Stream = Compat<yamux::Stream>;

#[derive(Clone)]
pub struct Opener(mpsc::UnboundedSender<oneshot::Sender<Stream>>);

impl Opener {
    /// It is `None` once the connection has ended.
    pub async fn open(&self) -> Option<Stream> {
        let (sender, opened) = oneshot::channel();
        self.0.send(sender).ok()?;
        opened.await.ok()
    }
}

/// When anything was last received.
#[derive(Clone)]
pub struct LastHeard(Arc<Mutex<Instant>>);

impl LastHeard {
    pub fn get(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn renew(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    async fn until_silent_for(&self, patience: Duration) {
        while self.get().elapsed() < patience {
            sleep_until(self.get() + patience).await;
        }
    }
}

/// One end of a connection. Its streams work only while [`Streams::run`] does, and end when it is dropped.
pub struct Streams {
    connection: Connection<Compat<Box<dyn ByteStream>>>,
    requests_to_open: mpsc::UnboundedReceiver<oneshot::Sender<Stream>>,
    waiting_to_open: VecDeque<oneshot::Sender<Stream>>,
    pub opener: Opener,
    pub last_heard: LastHeard,
}

impl Streams {
    pub fn over(
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
        mode: Mode,
    ) -> Self {
        // Any byte counts as a sign of life, since on a slow link a heartbeat may wait long behind a transfer.
        let last_heard = LastHeard(Arc::new(Mutex::new(Instant::now())));
        let heard = last_heard.clone();
        let input = InspectReader::new(input, move |_| heard.renew());
        let both: Box<dyn ByteStream> = Box::new(tokio::io::join(input, output));

        let mut config = Config::default();
        let window = MAX_STREAMS * yamux::DEFAULT_CREDIT as usize + SPARE_WINDOW_BYTES;
        config.set_max_connection_receive_window(Some(window)).set_max_num_streams(MAX_STREAMS);
        let (opener, requests_to_open) = mpsc::unbounded_channel();
        Self {
            connection: Connection::new(both.compat(), config, mode),
            requests_to_open,
            waiting_to_open: VecDeque::new(),
            opener: Opener(opener),
            last_heard,
        }
    }

    /// Calls `accept` with each stream that the other end opens. It returns how the connection has ended.
    pub async fn run(&mut self, patience: Duration, mut accept: impl FnMut(Stream)) -> String {
        let last_heard = self.last_heard.clone();
        tokio::select! {
            biased;
            error = poll_fn(|context| self.poll_until_end(context, &mut accept)) => {
                error.map_or("the connection was closed".into(), |error| format!("the connection broke ({error})"))
            }
            () = last_heard.until_silent_for(patience) => {
                format!("nothing has come from it for {} s", patience.as_secs())
            }
        }
    }

    fn poll_until_end(
        &mut self,
        context: &mut Context,
        accept: &mut impl FnMut(Stream),
    ) -> Poll<Option<ConnectionError>> {
        while let Poll::Ready(Some(request)) = self.requests_to_open.poll_recv(context) {
            self.waiting_to_open.push_back(request);
        }
        while !self.waiting_to_open.is_empty()
            && let Poll::Ready(opened) = self.connection.poll_new_outbound(context)
        {
            match (opened, self.waiting_to_open.pop_front()) {
                (Ok(stream), Some(request)) => drop(request.send(stream.compat())),
                (opened, _) => return Poll::Ready(opened.err()),
            }
        }
        loop {
            match ready!(self.connection.poll_next_inbound(context)) {
                Some(Ok(stream)) => accept(stream.compat()),
                Some(Err(error)) => return Poll::Ready(Some(error)),
                None => return Poll::Ready(None),
            }
        }
    }
}

/// Sends heartbeats on a stream until it ends, and reads the other end's.
pub async fn beat(stream: Stream) {
    let (mut theirs, mut ours) = tokio::io::split(stream);
    let sending = async {
        while ours.write_u8(0).await.is_ok() {
            sleep(HEARTBEAT_INTERVAL).await;
        }
    };
    let mut nowhere = tokio::io::sink();
    tokio::select! {
        () = sending => {}
        _ = tokio::io::copy(&mut theirs, &mut nowhere) => {}
    }
}
