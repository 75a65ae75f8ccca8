//! The drill's agent. After a restart it remembers what it was told and nothing that it did, so it repeats
//! whatever abide fails to tell it of.

use std::convert::Infallible;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use abide_core::agent::{Command, Observation, Verdict};
use abide_core::model::{Action, Answer, Author, TextKind, ToolState};

use super::ledger::{self, Entry, Ledger};
use super::task::{COUNTING, Task};
use crate::failure::{Exit, Result};
use crate::scripted_agent::{self, emit};

pub const NAME: &str = "drill";

const WORD_TIME: Duration = Duration::from_millis(5);
const STEP_TIME: Duration = Duration::from_millis(30);

struct DrillAgent {
    ledger: Ledger,
    /// All of the ledger. The agent looks for its own deeds here only when a briefing tells it to check.
    entries: Vec<Entry>,
}

pub fn run(session: String) -> Result {
    let dir = Path::new(".");
    let mut agent = DrillAgent { ledger: Ledger::open(dir)?, entries: ledger::read(dir)? };
    emit(Observation::Session(session));
    emit(Observation::Ready);

    while let Some(command) = scripted_agent::next_command() {
        let Command::Send { id, briefing, texts, .. } = command else { continue };
        if let Some(briefing) = briefing {
            agent.record(Entry::Briefed(briefing))?;
        }
        for text in &texts {
            if let Some(task) = Task::from_prompt(text) {
                agent.record(Entry::Asked(task))?;
            }
        }
        emit(Observation::InputTaken(id));
        if let Some(task) = agent.newest_task() {
            agent.work_on(task)?;
        }
        emit(Observation::TurnCompleted);
    }
    Ok(Exit::Completed)
}

impl DrillAgent {
    fn record(&mut self, entry: Entry) -> io::Result<()> {
        self.ledger.write(&entry)?;
        self.entries.push(entry);
        Ok(())
    }

    fn newest_task(&self) -> Option<Task> {
        let newest_in = |entry: &Entry| match entry {
            Entry::Asked(task) => Some(*task),
            Entry::Briefed(briefing) => briefing.lines().filter_map(Task::from_prompt).max(),
            Entry::Ran(_) | Entry::Overlapped => None,
        };
        self.entries.iter().filter_map(newest_in).max()
    }

    /// Whether one paragraph of any briefing holds both texts.
    fn was_told(&self, subject: &str, fact: &str) -> bool {
        let says_both = |paragraph: &str| paragraph.contains(subject) && paragraph.contains(fact);
        self.entries.iter().any(|entry| match entry {
            Entry::Briefed(briefing) => briefing.split("\n\n").any(says_both),
            _ => false,
        })
    }

    fn work_on(&mut self, task: Task) -> io::Result<()> {
        let command = task.command();
        let was_told_it_ran = self.was_told(&command, "had finished");
        let finds_it_ran =
            self.was_told(&command, "may have run") && self.entries.contains(&Entry::Ran(task));
        if !was_told_it_ran && !finds_it_ran {
            say(COUNTING);
            run_subagent(task.subagent_id());
            self.run_command(task)?;
        }
        say(&task.answer());
        Ok(())
    }

    fn run_command(&mut self, task: Task) -> io::Result<()> {
        let key = scripted_agent::begin_tool(Author::Agent, Action::Run, &task.command());
        scripted_agent::ask_to_run(&key, &task.command());
        let reply = scripted_agent::next_command();
        if !matches!(reply, Some(Command::Answer { answer: Answer::Allow { .. }, .. })) {
            return Err(io::Error::other("the command was not allowed"));
        }
        // This is a real process, which outlives a killed agent and holds the ledger's lock until abide
        // ends it.
        let mut child = std::process::Command::new("sleep")
            .arg("3600")
            .stdin(Stdio::null())
            .stdout(self.ledger.share_lock()?)
            .stderr(Stdio::null())
            .spawn()?;
        sleep(STEP_TIME);
        self.record(Entry::Ran(task))?;
        sleep(STEP_TIME);
        child.kill()?;
        child.wait()?;
        scripted_agent::end_tool(key, ToolState::Completed, "booked", None);
        Ok(())
    }
}

fn say(text: &str) {
    let pause = || {
        sleep(WORD_TIME);
        Ok::<(), Infallible>(())
    };
    let Ok(()) = scripted_agent::say(TextKind::Message, text, pause);
}

fn run_subagent(id: String) {
    scripted_agent::start_subagent(&id, "Scout");
    sleep(STEP_TIME);
    emit(Observation::SubagentEnded { id: id.clone(), verdict: Verdict::Completed("Found.".into()) });
    emit(Observation::ReportRead { id });
}
