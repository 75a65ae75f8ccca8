//! A thread's terminal. The host keeps nothing of it, and only joins a client's WebSocket to its keeper.

mod relay;

use std::sync::Arc;

use abide_api::{Accepted, StartShell, TerminalEvent, TerminalHello, ThreadEnvironment};
use abide_core::problem::{Code, Result};
use abide_core::view::TerminalKind;
use abide_journal::ThreadNumber;
use abide_machine::{
    ByteStream, ConnectTerminal, EndTerminals, Machine, StartTerminal, TerminalId, TerminalState,
};
use axum::Json;
use axum::extract::ws::{WebSocket, WebSocketUpgrade};
use axum::extract::{Path, State};
use axum::response::Response;

use self::relay::{describe_end, relay, to_keepers_size, to_message};
use super::accepting::Reply;
use super::exec::prepare;
use super::guard::{UserCaller, unauthorized};
use super::params::ThreadPath;
use super::socket::read_hello;
use crate::host::Host;
use crate::terminals;

/// A client sends a longer paste in pieces.
const MAX_MESSAGE_BYTES: usize = 64 << 10;
/// The socket fills its whole buffer with zeros before each read, which a single key would have to wait for.
const READ_BUFFER_BYTES: usize = 4096;

/// Attaches to a thread's terminal, on its machine. A device's token will do.
///
/// The client sends a `TerminalHello`. After that, binary messages hold what is typed (64 KiB at most) and what is
/// printed, and text messages hold a `TerminalInput` or a `TerminalEvent`. If the socket closes with no last event,
/// connect again: the screen is drawn afresh.
#[utoipa::path(get, path = "/api/terminal", security(()), responses((status = SWITCHING_PROTOCOLS)))]
pub async fn attach(State(host): State<Arc<Host>>, upgrade: WebSocketUpgrade) -> Response {
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    upgrade.read_buffer_size(READ_BUFFER_BYTES).on_upgrade(async move |mut socket| {
        let last_event = tokio::select! {
            served = serve(&host, &mut socket) => match served {
                Ok(event) => event,
                Err(problem) => Some(TerminalEvent::Refused(problem)),
            },
            () = host.phase.until_leaving() => {
                let stopped = host.phase.get().is_stopped();
                Some(TerminalEvent::Goodbye(abide_api::Goodbye { stopped }))
            }
        };
        if let Some(event) = last_event
            && socket.send(to_message(&event)).await.is_ok()
        {
            relay::close(socket).await;
        }
    })
}

/// Returns the last event, or `None` if a connection was lost.
async fn serve(host: &Host, socket: &mut WebSocket) -> Result<Option<TerminalEvent>> {
    let hello: TerminalHello = read_hello(socket).await?;
    let caller = UserCaller::with_token(host, &hello.token)?;
    let (number, thread) = host.store.find(hello.thread.clone()).await?;
    // The link is held to the end, since one that nobody holds is hung up, and its pod is stopped.
    let machine = host.machines.of(&thread).await?;
    let terminal = TerminalId { thread: thread.id.clone(), kind: hello.kind };

    let (mut state, mut keeper) = machine.open(ConnectTerminal(terminal.clone())).await?;
    if wants_new_shell(&hello, &state) {
        thread.require_room_for_terminal()?;
        (state, keeper) = start_shell(host, number, &machine, terminal, &hello).await?;
    }
    let end = match (state, keeper) {
        (TerminalState::Ended(last), _) => describe_end(Some(last.ending), Some(last.lines)),
        (_, None) => describe_end(None, None),
        (_, Some(keeper)) => {
            let ending = tokio::select! {
                biased;
                () = caller.until_revoked(host) => return Err(unauthorized()),
                ending = relay(socket, keeper, &hello) => ending?,
            };
            let Some(ending) = ending else { return Ok(None) };
            describe_end(Some(ending), None)
        }
    };
    Ok(Some(TerminalEvent::Ended(end)))
}

fn wants_new_shell(hello: &TerminalHello, state: &TerminalState) -> bool {
    let is_wanted = match state {
        TerminalState::Running => false,
        TerminalState::Absent => hello.start != StartShell::Never,
        TerminalState::Ended(_) => hello.start == StartShell::UnlessRunning,
    };
    is_wanted && hello.kind == TerminalKind::Shell
}

async fn start_shell(
    host: &Host,
    number: ThreadNumber,
    machine: &Arc<dyn Machine>,
    terminal: TerminalId,
    hello: &TerminalHello,
) -> Result<(TerminalState, Option<Box<dyn ByteStream>>)> {
    let (prepared_on, ThreadEnvironment { dir, variables, umask }) =
        prepare(host, terminal.thread.clone()).await?;
    // No variable goes from one machine to another.
    if prepared_on.id() != machine.id() {
        return Err(Code::Conflict.problem("the thread has just moved", "open the terminal again"));
    }
    let size = to_keepers_size(hello.size);
    let request =
        StartTerminal { terminal: terminal.clone(), command: None, dir, env: variables, umask, size };
    terminals::start(host, number, machine, request).await?;
    machine.open(ConnectTerminal(terminal)).await
}

/// Ends the thread's terminals, as closing their windows would, and removes their last screens.
#[utoipa::path(
    delete, path = "/api/threads/{id}/terminal", params(ThreadPath),
    responses((status = OK, body = Accepted))
)]
pub async fn end_terminal(State(host): State<Arc<Host>>, Path(path): Path<ThreadPath>) -> Reply {
    let (_, thread) = host.store.find(path.id).await?;
    if let Some(machine) = host.machines.reach_if_used(&thread.machine_id()).await? {
        machine.ask(EndTerminals { thread: thread.id.clone() }).await?;
    }
    Ok(Json(Accepted { id: thread.id, message: None, notes: Vec::new() }))
}
