//! The life of a host: take the home's lock, open everything, serve, and leave.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::sync::Arc;
use std::time::Duration;

use abide_core::Input;
use abide_journal::Journal;
use abide_sys::{self as sys, socket};
use axum::serve::ListenerExt;
use tokio::signal::unix::{SignalKind, signal};

use crate::devices::{Devices, secret};
use crate::engine::Engine;
use crate::host::{Host, Phase};
use crate::startup::{Start, Startup};
use crate::{Home, api, port};
use abide_core::problem::Result;
use abide_sys::write_private;

/// Agents get 5 s to end gently, and their commands a little more.
const STOP_PATIENCE: Duration = Duration::from_secs(20);
const LEAVE_PATIENCE: Duration = Duration::from_secs(1);

pub struct Options {
    pub start: Start,
    /// Remembered from now on.
    pub port: Option<u16>,
}

/// A host that has its home to itself, and is about to serve. Clients that connect now are queued.
pub struct Bound {
    host: Arc<Host>,
    tcp: TcpListener,
    unix: UnixListener,
    lock: File,
}

impl Bound {
    /// `None` if another host has the home.
    pub fn new(home: Home, options: &Options) -> Result<Option<Self>> {
        sys::allow_many_files();
        home.create()?;
        let Some(lock) = home.take_lock()? else { return Ok(None) };
        let engine = Engine::new(Journal::open(&home.journal())?, home.attachments());
        let (token, tcp) = (token(&home)?, port::listen(&home, options.port)?);
        let (url, unix) = (format!("http://{}", tcp.local_addr()?), socket::bind(&home.socket())?);
        let devices = Devices::load(home.devices())?;
        let host = Host::new(
            home,
            std::env::current_exe()?,
            url,
            token,
            devices,
            engine,
            Startup::new(options.start),
        );
        Ok(Some(Self { host, tcp, unix, lock }))
    }

    pub fn url(&self) -> &str {
        &self.host.url
    }

    /// Serves until told to leave. SIGTERM leaves the agents working, and Ctrl-C pauses them.
    pub fn serve(self) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(serve(self.host, self.tcp, self.unix));
        // The lock goes with the process, so that no second host starts while any of this one runs.
        std::mem::forget(self.lock);
        runtime.shutdown_background();
        served
    }
}

async fn serve(host: Arc<Host>, tcp: TcpListener, unix: UnixListener) -> Result<()> {
    let [interrupt, terminate, hangup, child] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup(), SignalKind::child()]
            .map(signal);
    let (mut interrupt, mut terminate, mut hangup, mut child) = (interrupt?, terminate?, hangup?, child?);
    if let Err(error) = host.config() {
        tracing::warn!("{error}");
    }
    host.take_over()?;
    tokio::spawn(host.clone().flush_regularly());
    tokio::spawn(host.clone().stay_awake());

    tcp.set_nonblocking(true)?;
    unix.set_nonblocking(true)?;
    let tcp = tokio::net::TcpListener::from_std(tcp)?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let router = api::router(host.clone());
    let mut phase = host.phase.subscribe();
    let left = || {
        let mut phase = host.phase.subscribe();
        async move { drop(phase.wait_for(|phase| matches!(phase, Phase::Leaving { .. })).await) }
    };
    let servers = [
        tokio::spawn(axum::serve(tcp, router.clone()).with_graceful_shutdown(left()).into_future()),
        tokio::spawn(
            axum::serve(tokio::net::UnixListener::from_std(unix)?, router)
                .with_graceful_shutdown(left())
                .into_future(),
        ),
    ];

    while *phase.borrow_and_update() == Phase::Serving {
        tokio::select! {
            _ = phase.changed() => {}
            _ = interrupt.recv() => host.shut_down(true),
            _ = terminate.recv() => host.shut_down(false),
            _ = hangup.recv() => host.shut_down(false),
            _ = child.recv() => host.state().keepers.retain_mut(|keeper| matches!(keeper.try_wait(), Ok(None))),
        }
    }
    if *phase.borrow() == Phase::Stopping {
        pause_all(&host).await;
        host.phase.send_replace(Phase::Leaving { stopped: true });
    }
    host.wake_all();
    host.until(LEAVE_PATIENCE, |state| state.runners.is_empty()).await;
    let _ = tokio::time::timeout(LEAVE_PATIENCE, futures_util::future::join_all(servers)).await;
    host.commit(Engine::flush)
}

impl Host {
    /// Begins to leave, after ending every agent if `stop` is set.
    pub fn shut_down(&self, stop: bool) {
        if *self.phase.borrow() == Phase::Serving {
            self.state().engine.draining = stop;
            self.progress.send_replace(());
            self.phase.send_replace(if stop { Phase::Stopping } else { Phase::Leaving { stopped: false } });
        }
    }
}

/// Nothing that is written here is needed for recovery. It only lets the transcript say so at once.
async fn pause_all(host: &Arc<Host>) {
    host.wake_all();
    let is_empty = |dir| fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none());
    let has_agent =
        |state: &crate::host::State, number| state.engine.look(number, |t| t.process.is_some()) == Ok(true);
    host.until(STOP_PATIENCE, |state| {
        !state.runners.keys().any(|&n| has_agent(state, n)) && is_empty(host.home.keepers())
    })
    .await;
    let numbers: Vec<_> = host.state().runners.keys().copied().collect();
    numbers.into_iter().for_each(|number| host.try_input(number, Input::Hold));
}

fn token(home: &Home) -> io::Result<String> {
    match fs::read_to_string(home.token()) {
        Ok(token) if !token.trim().is_empty() => Ok(token.trim().into()),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => {
            let token = secret();
            write_private(&home.token(), &token).map(|()| token)
        }
    }
}
