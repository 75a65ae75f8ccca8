//! Clears up after an agent: proves it dead, ends the commands that it left running, and reads what it saved.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::time::{Duration, Instant};

use abide_agents::SavedInputs;
use abide_core::Death;
use abide_keeper::{KeeperDir, Mask};
use abide_sys::{self as sys, Description, Process, Signal};

use crate::engine::{Evidence, Inquest};
use crate::environment::{MARKER, secrets};
use crate::host::blocking;
use abide_core::problem::{Code, Result};

/// How long a command gets to clean up after itself, and then how long SIGKILL gets to work.
const GRACE: Duration = Duration::from_secs(2);

pub async fn clear_up(mut inquest: Inquest, marker: String, keeper_dir: KeeperDir) -> Result<Death> {
    blocking(move || {
        let marker = format!("{MARKER}={marker}");
        let is_marked = |process: &Process| sys::describe(process.pid).environment.contains(&marker);
        if let Some(agent) = inquest.started.clone() {
            // Only a keeper that was itself killed leaves any of the agent's group alive.
            // One that is on its way out has already lost its environment.
            let is_its = |p: &Process| p.group == agent.pid && (p.birth == agent.birth || is_marked(p));
            end(Signal::KILL, || sys::processes().into_iter().filter(is_its).collect())?;
        }
        let strays = end_commands(&mut inquest, &keeper_dir.commands(), is_marked)?;
        Ok(Death {
            last_sign: inquest.last_sign,
            fates: inquest.fates(read_history),
            strays,
            ..Death::default()
        })
    })
    .await
}

/// A command is running as long as the process that the agent made for it is: one that the keeper has
/// `seen`, or that the adapter knows. What a finished command left behind has the marker too, and is the user's.
fn end_commands(
    inquest: &mut Inquest,
    seen: &[u32],
    is_marked: impl Fn(&Process) -> bool,
) -> Result<Vec<String>> {
    let (mut sessions, mut commands) = (BTreeSet::new(), Vec::new());
    let processes = sys::processes();
    // Some agents take a command's shell with them, and leave its children.
    let shells_died = inquest.shells_died();
    let is_orphan = |p: &Process| {
        shells_died
            && sys::process(p.session).is_none()
            && processes.iter().all(|other| other.pid != p.parent || other.session != p.session)
    };
    let is_head = |p: &&Process| p.session == p.pid || seen.contains(&p.session) && is_orphan(p);
    let heads: Vec<_> = processes.iter().filter(is_head).filter(|process| is_marked(process)).collect();
    for head in heads {
        let Description { command_line, environment } = sys::describe(head.pid);
        if let Some(command) =
            inquest.command_in(&command_line).or(seen.contains(&head.session).then_some(command_line))
        {
            sessions.insert(head.session);
            let variables = environment
                .iter()
                .filter_map(|pair| pair.split_once('='))
                .map(|(name, value)| (name.into(), value.into()));
            commands.push(Mask::all(&secrets(&variables.collect()), &command));
        }
    }
    if !sessions.is_empty() {
        end(Signal::TERM, || {
            let processes = sys::processes();
            // A child may have a session of its own. A host or a keeper does, and has no marker.
            loop {
                let is_inside =
                    |pid: u32| processes.iter().any(|p| p.pid == pid && sessions.contains(&p.session));
                let escaped = processes
                    .iter()
                    .find(|p| !sessions.contains(&p.session) && is_inside(p.parent) && is_marked(p));
                let Some(escaped) = escaped else { break };
                sessions.insert(escaped.session);
            }
            processes.into_iter().filter(|process| sessions.contains(&process.session)).collect()
        })?;
    }
    Ok(commands)
}

/// Signals what `find` finds, SIGKILL after a while, until it finds nothing.
fn end(first: Signal, mut find: impl FnMut() -> Vec<Process>) -> Result<()> {
    let (began, mut signalled) = (Instant::now(), BTreeSet::new());
    loop {
        let (mut alive, waited) = (find(), began.elapsed());
        // Parents first, so that no shell sees its child die and goes on to its next command.
        alive.sort_by_key(|process| (process.pid != process.session, process.pid));
        match alive.first() {
            None => return Ok(()),
            Some(process) if waited > 2 * GRACE => {
                let message = format!("process {}, which the last agent started, will not end", process.pid);
                return Err(Code::Conflict.problem(message, "end it"));
            }
            Some(_) if waited > GRACE => {
                alive.iter().for_each(|process| sys::signal(process.pid, Signal::KILL))
            }
            Some(_) => {
                alive.iter().filter(|p| signalled.insert(p.pid)).for_each(|p| sys::signal(p.pid, first))
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn read_history(history: &SavedInputs) -> Evidence<impl Iterator<Item = Vec<u8>> + use<>> {
    let places = match history {
        SavedInputs::File(path) => vec![path.clone()],
        SavedInputs::FileUnder { root, file } => {
            fs::read_dir(root).into_iter().flatten().flatten().map(|dir| dir.path().join(file)).collect()
        }
        SavedInputs::AllTaken => Vec::new(),
    };
    let is_there = |file: &std::io::Result<File>| {
        !file
            .as_ref()
            .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
    };
    match places.into_iter().map(File::open).find(is_there) {
        Some(Ok(file)) => Evidence::Found(BufReader::new(file).split(b'\n').map_while(std::io::Result::ok)),
        Some(Err(_)) => Evidence::Unreadable,
        None => Evidence::Missing,
    }
}
