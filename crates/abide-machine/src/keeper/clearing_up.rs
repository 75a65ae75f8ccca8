//! Clears up after an agent: proves it dead, ends the commands that it left running, and reads what it saved.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::time::{Duration, Instant};

use abide_agents::{AGENT_MARKER, Adapter, AdapterRecord, HistoryEvidence, SavedInputs, Variables};
use abide_core::model::Started;
use abide_core::problem::{Code, Result};
use abide_keeper::Mask;
use abide_sys::{Description, Process, Signal};
use serde::{Deserialize, Serialize};

use super::KeeperId;
use super::unseen_calls::find_unseen_calls;
use crate::environment::secrets_in;
use crate::serving::Serving;

/// How long a command gets to clean up after itself, and then how long SIGKILL gets to work.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
pub struct ClearUpAgent {
    pub keeper: KeeperId,
    pub started: Option<Started>,
    /// Its adapter, if its launch got that far.
    pub record: Option<AdapterRecord>,
    /// The texts by which children's results are known in its history. Messages are found by their ids, so the
    /// history is read even if there are none. It is not read at all if this is `None`.
    pub marks: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct Remains {
    /// The commands that it had left running, which are now ended.
    pub strays: Vec<String>,
    pub evidence: HistoryEvidence,
    /// Whether its history has calls that it never announced. Only then are the secrets worth finding, with
    /// which `ReadUnseenCalls` gets them.
    pub has_unseen_calls: bool,
}

/// Finds the processes that one agent has started, by the marker in their environments.
struct Strays<'a> {
    marker: String,
    adapter: Option<&'a dyn Adapter>,
    /// The sessions that the keeper last saw the agent run commands in.
    seen_sessions: Vec<u32>,
}

impl ClearUpAgent {
    pub(crate) fn serve(mut self, serving: &Serving) -> Result<Remains> {
        let adapter = self.record.as_mut().map(|record| &*record.adapter());
        let strays = Strays {
            marker: format!("{AGENT_MARKER}={}", self.keeper.marker(serving.home)),
            adapter,
            seen_sessions: self.keeper.dir(serving.home).commands(),
        };
        if let Some(agent) = &self.started {
            // Only a keeper that was itself killed leaves any of the agent's group alive. An agent that is on its
            // way out has already lost its environment, and is known by its birth.
            let is_its = |process: &Process| {
                process.group == agent.pid && (process.birth == agent.birth || strays.is_marked(process))
            };
            end_all(Signal::KILL, || abide_sys::processes().into_iter().filter(is_its).collect())?;
        }
        let strays = strays.end_commands()?;
        let evidence = match (adapter, &self.marks) {
            (Some(adapter), Some(marks)) => read_history(adapter, marks),
            _ => HistoryEvidence::Unreadable,
        };
        let has_unseen_calls = adapter.is_some_and(|adapter| !find_unseen_calls(adapter, &[]).is_empty());
        Ok(Remains { strays, evidence, has_unseen_calls })
    }
}

impl Strays<'_> {
    fn is_marked(&self, process: &Process) -> bool {
        abide_sys::describe(process.pid).environment.contains(&self.marker)
    }

    /// A command is running as long as the process that the agent made for it is: one that the keeper has seen,
    /// or that the adapter knows. What a finished command left behind has the marker too, and is the user's.
    fn end_commands(&self) -> Result<Vec<String>> {
        let processes = abide_sys::processes();
        let mut sessions = BTreeSet::new();
        let mut commands = Vec::new();
        for head in processes.iter().filter(|process| self.heads_a_command(process, &processes)) {
            let Description { command_line, environment } = abide_sys::describe(head.pid);
            let command = match self.adapter.and_then(|adapter| adapter.command_in(&command_line)) {
                Some(command) => command,
                None if self.seen_sessions.contains(&head.session) => command_line,
                None => continue,
            };
            sessions.insert(head.session);
            let pairs = environment.iter().filter_map(|pair| pair.split_once('='));
            let variables: Variables = pairs.map(|(name, value)| (name.into(), value.into())).collect();
            commands.push(Mask::all(&secrets_in(&variables), &command));
        }
        if !sessions.is_empty() {
            end_all(Signal::TERM, || self.processes_in(&mut sessions))?;
        }
        Ok(commands)
    }

    fn heads_a_command(&self, process: &Process, all: &[Process]) -> bool {
        // Some agents take a command's shell with them, and leave its children.
        let has_lost_its_shell = || {
            self.adapter.is_some_and(Adapter::loses_running_shells)
                && self.seen_sessions.contains(&process.session)
                && abide_sys::process(process.session).is_none()
                && all.iter().all(|other| other.pid != process.parent || other.session != process.session)
        };
        (process.session == process.pid || has_lost_its_shell()) && self.is_marked(process)
    }

    /// Adds the sessions that these have started in turn. A host or a keeper has one too, but has no marker.
    fn processes_in(&self, sessions: &mut BTreeSet<u32>) -> Vec<Process> {
        let processes = abide_sys::processes();
        loop {
            let is_inside = |pid: u32| {
                processes.iter().any(|other| other.pid == pid && sessions.contains(&other.session))
            };
            let has_escaped = |process: &&Process| {
                !sessions.contains(&process.session) && is_inside(process.parent) && self.is_marked(process)
            };
            let Some(escaped) = processes.iter().find(has_escaped) else { break };
            sessions.insert(escaped.session);
        }
        processes.into_iter().filter(|process| sessions.contains(&process.session)).collect()
    }
}

/// Signals what `find` finds, with SIGKILL after a while, until it finds nothing.
fn end_all(first_signal: Signal, mut find: impl FnMut() -> Vec<Process>) -> Result<()> {
    let began = Instant::now();
    let mut signalled = BTreeSet::new();
    loop {
        let mut alive = find();
        // Parents go first, so that no shell sees its child die and goes on to its next command.
        alive.sort_by_key(|process| (process.pid != process.session, process.pid));
        let Some(first) = alive.first() else { return Ok(()) };
        if began.elapsed() > 2 * GRACE {
            let message = format!("process {}, which the last agent started, will not end", first.pid);
            return Err(Code::Conflict.problem(message, "end it"));
        }
        for process in &alive {
            if began.elapsed() > GRACE {
                abide_sys::signal(process.pid, Signal::KILL);
            } else if signalled.insert(process.pid) {
                abide_sys::signal(process.pid, first_signal);
            }
        }
        std::thread::sleep(POLL);
    }
}

fn read_history(adapter: &dyn Adapter, marks: &[String]) -> HistoryEvidence {
    let places = match adapter.saved_inputs() {
        None => return HistoryEvidence::Unreadable,
        Some(SavedInputs::AllTaken) => return HistoryEvidence::SavedIfTaken,
        Some(SavedInputs::File(path)) => vec![path],
        Some(SavedInputs::FileUnder { root, file }) => {
            fs::read_dir(root).into_iter().flatten().flatten().map(|dir| dir.path().join(&file)).collect()
        }
    };
    for place in places {
        match File::open(place) {
            Ok(file) => {
                let lines = BufReader::new(file).split(b'\n').map_while(std::io::Result::ok);
                return HistoryEvidence::read(adapter, lines, marks);
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(_) => return HistoryEvidence::Unreadable,
        }
    }
    HistoryEvidence::Missing
}
