//! The drill's agent. After a restart it remembers what it was told and nothing that it did, so it repeats
//! whatever abide fails to tell it of.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use abide_core::agent::{Command, Observation, Verdict};
use abide_core::model::{Action, Answer, Author, TextKind, ToolState};

use super::job::{COUNTING, Job};
use super::ledger::{self, Entry, Ledger};
use crate::failure::{Exit, Result};
use crate::script::{self, emit};

pub const NAME: &str = "drill";

const WORD: Duration = Duration::from_millis(5);
const STEP: Duration = Duration::from_millis(30);

struct Agent {
    ledger: Ledger,
    /// All of the ledger. It looks for its own deeds there only when it is told to check.
    entries: Vec<Entry>,
}

pub fn run(session: String) -> Result {
    let here = Path::new(".");
    let mut agent = Agent { ledger: Ledger::open(here)?, entries: ledger::read(here)? };
    [Observation::Session(session), Observation::Ready].into_iter().for_each(emit);
    while let Some(command) = script::next_command() {
        let Command::Send { id, briefing, texts, .. } = command else { continue };
        let asked = texts.iter().filter_map(|text| Job::named_by(text)).map(Entry::Asked);
        briefing.map(Entry::Briefed).into_iter().chain(asked).try_for_each(|entry| agent.note(entry))?;
        emit(Observation::InputTaken(id));
        agent.newest_job().into_iter().try_for_each(|job| agent.work(job))?;
        emit(Observation::TurnCompleted);
    }
    Ok(Exit::Completed)
}

impl Agent {
    fn note(&mut self, entry: Entry) -> io::Result<()> {
        self.ledger.write(&entry).map(|()| self.entries.push(entry))
    }

    fn newest_job(&self) -> Option<Job> {
        let job = |entry: &Entry| match entry {
            Entry::Asked(job) => Some(*job),
            Entry::Briefed(text) => text.lines().filter_map(Job::named_by).max(),
            _ => None,
        };
        self.entries.iter().filter_map(job).max()
    }

    /// Whether one point of a briefing has said both things.
    fn was_told(&self, subject: &str, fact: &str) -> bool {
        let says = |point: &str| point.contains(subject) && point.contains(fact);
        self.entries.iter().any(|entry| matches!(entry, Entry::Briefed(text) if text.split("\n\n").any(says)))
    }

    fn work(&mut self, job: Job) -> io::Result<()> {
        let command = job.command();
        let is_done = self.was_told(&command, "had finished")
            || self.was_told(&command, "may have run") && self.entries.contains(&Entry::Ran(job));
        if !is_done {
            say(COUNTING);
            scout(job.subagent());
            self.run_command(job)?;
        }
        say(&job.answer());
        Ok(())
    }

    fn run_command(&mut self, job: Job) -> io::Result<()> {
        let key = script::begin(&Author::Agent, Action::Run, &job.command());
        script::ask_to_run(&key, &job.command());
        if !matches!(script::next_command(), Some(Command::Answer { answer: Answer::Allow { .. }, .. })) {
            return Err(io::Error::other("the command was not allowed"));
        }
        // A real process that outlives a killed agent, and holds the ledger's lock until abide ends it.
        let mut sleep = std::process::Command::new("sleep");
        let mut sleep = sleep
            .arg("3600")
            .stdin(Stdio::null())
            .stdout(self.ledger.0.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        std::thread::sleep(STEP);
        self.note(Entry::Ran(job))?;
        std::thread::sleep(STEP);
        sleep.kill().and_then(|()| sleep.wait())?;
        script::end(key, ToolState::Completed, "booked", None);
        Ok(())
    }
}

fn say(text: &str) {
    let pause = || {
        std::thread::sleep(WORD);
        Ok::<_, std::convert::Infallible>(())
    };
    let Ok(()) = script::say(TextKind::Message, text, pause);
}

fn scout(id: String) {
    script::start_subagent(&id, "Scout");
    std::thread::sleep(STEP);
    emit(Observation::SubagentEnded { id: id.clone(), verdict: Verdict::Completed("Found.".into()) });
    emit(Observation::ReportRead { id });
}
