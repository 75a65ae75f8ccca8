//! The machine's end of a link: `abide machine`, which serves one host on its input and output.
//!
//! It keeps nothing in memory that matters. Agents run under keepers, which outlive it.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use abide_sys::Signal;
use tokio::io::{AsyncReadExt, copy_bidirectional};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use yamux::Mode;

use super::streams::{Opener, Stream, Streams, beat};
use super::wire::{self, GREETING_MARK, Greeting, Reply, VERSION};
use crate::interface::{Answer, Machine};
use crate::local::LocalMachine;
use crate::serving::MachineHome;

/// The host gives up long before this, and its next link ends this process anyway.
const SILENCE_PATIENCE: Duration = Duration::from_secs(120);
/// The first stream that the host opens has this id.
const HEARTBEAT_STREAM: u32 = 1;
const LOCK_POLL: Duration = Duration::from_millis(10);

/// It returns once the host has gone.
pub async fn serve_host(mut home: MachineHome) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(home.keepers())?;
    home.dir = home.dir.canonicalize()?;
    let _lock = take_over(&home.dir)?;
    let tools = abide_sys::socket::bind(&home.host_socket)?;
    tools.set_nonblocking(true)?;
    let tools = UnixListener::from_std(tools)?;
    let mut child_has_ended = signal(SignalKind::child())?;

    let greeting = serde_json::to_string(&Greeting { home: home.dir.clone(), now_ms: abide_sys::now_ms() })?;
    // A start-up file may have printed half a line.
    writeln!(io::stdout(), "\n{GREETING_MARK}{VERSION} {greeting}")?;

    let machine = Arc::new(LocalMachine::new(home));
    let mut streams = Streams::over(tokio::io::stdin(), tokio::io::stdout(), Mode::Server);
    tokio::spawn(pass_on_tool_calls(tools, streams.opener.clone()));
    let reaping = async {
        while child_has_ended.recv().await.is_some() {
            machine.reap_children();
        }
    };
    let accept = |stream: Stream| {
        if stream.get_ref().id().val() == HEARTBEAT_STREAM {
            tokio::spawn(beat(stream));
        } else {
            tokio::spawn(serve_request(Arc::clone(&machine), stream));
        }
    };
    tokio::select! {
        _ = streams.run(SILENCE_PATIENCE, accept) => {}
        () = reaping => {}
    }
    Ok(())
}

/// Ends the process that served this host's last link, if that still runs. Otherwise a request that was held up on
/// the old link could start an agent after the host has been told that there is none.
fn take_over(dir: &Path) -> io::Result<File> {
    // Only one process at a time is between taking the lock and writing its id, so the id is always the holder's.
    let turn = File::open(dir)?;
    turn.lock()?;
    let path = dir.join("server.lock");
    let mut lock = File::options().create(true).append(true).open(&path)?;
    let mut has_signalled = false;
    loop {
        match lock.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        if !has_signalled && let Ok(pid) = fs::read_to_string(&path)?.parse() {
            abide_sys::signal(pid, Signal::KILL);
            has_signalled = true;
        }
        std::thread::sleep(LOCK_POLL);
    }
    lock.set_len(0)?;
    write!(lock, "{}", std::process::id())?;
    Ok(lock)
}

async fn serve_request(machine: Arc<LocalMachine>, mut stream: Stream) -> io::Result<()> {
    let request = wire::receive(&mut stream).await?;
    let answer = tokio::select! {
        answer = machine.serve(request) => answer,
        // The host sends nothing more until it has the reply, so this is the end of a request that it has called off.
        _ = stream.read_u8() => return Ok(()),
    };
    let (outcome, beside) = match answer {
        Ok(Answer { reply, stream }) => (Ok(reply), stream),
        Err(problem) => (Err(problem), None),
    };
    wire::send(&mut stream, &Reply { outcome, has_stream: beside.is_some() }).await?;
    if let Some(mut beside) = beside {
        copy_bidirectional(&mut stream, &mut beside).await?;
    }
    Ok(())
}

/// An agent's tools call the host on a socket here, just as they do on the host's own machine.
async fn pass_on_tool_calls(tools: UnixListener, opener: Opener) {
    while let Ok((mut call, _)) = tools.accept().await {
        let Some(mut stream) = opener.open().await else { return };
        tokio::spawn(async move { copy_bidirectional(&mut call, &mut stream).await });
    }
}
