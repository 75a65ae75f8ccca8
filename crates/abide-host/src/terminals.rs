//! Starting a terminal so that the journal knows of it.

use std::sync::Arc;

use abide_core::Input;
use abide_core::problem::{Code, Result};
use abide_journal::ThreadNumber;
use abide_machine::{EndTerminals, Machine, StartTerminal};

use crate::host::Host;

pub async fn start(
    host: &Host,
    number: ThreadNumber,
    machine: &Arc<dyn Machine>,
    request: StartTerminal,
) -> Result<()> {
    let recorded = host.store.change(move |engine, now| {
        engine.input(now, number, Input::TerminalOpening)?;
        engine.flush()
    });
    recorded.await?;
    let id = request.terminal.thread.clone();
    machine.ask(request).await?;

    // The thread may have been put away or moved meanwhile, by a job that found no terminal to end yet.
    let thread = host.store.thread(number).await;
    if thread.is_ok_and(|thread| {
        thread.may_have_terminal && !thread.archived && thread.machine_id() == machine.id()
    }) {
        return Ok(());
    }
    machine.ask(EndTerminals { thread: id }).await?;
    Err(Code::Conflict.problem("the thread has just been archived or moved", "`abide show` says where it is"))
}
