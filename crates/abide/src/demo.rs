//! The demo agent: a script that needs no account and touches no file. It runs under a real keeper, so a
//! newcomer can watch a turn, a subagent and a request survive a restart.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use abide_core::agent::{Command, Observation, Verdict};
use abide_core::model::{Action, Answer, Author, DiffStat, Failure, FailureKind, TextKind, ToolState};

use crate::failure::{Exit, Result};
use crate::script::{self, begin, emit, end, new_key};

const TEST_FILE: &str = "test/cart.test.js";
const PASSED: &str = "12 passed, 0 failed";
const SCOUT: &str = "scout-";

const OPENING: &str = "I am abide's demo agent: a script with no model behind it, which only pretends to fix a flaky test. \
    While I work, try to get in my way from another terminal. Run `abide host restart`, or `kill -9` the pid that \
    `abide host status` shows. I will not miss a word.";

/// Why a turn does not go on.
enum Halt {
    Interrupted,
    StdinClosed,
}

type Step<T = ()> = std::result::Result<T, Halt>;

struct Demo {
    commands: Receiver<Command>,
    mode: String,
    scout: Option<String>,
}

pub fn run(mode: String, session: String) -> Result {
    let (sender, commands) = mpsc::channel();
    std::thread::spawn(move || {
        std::iter::from_fn(script::next_command).try_for_each(|command| sender.send(command))
    });
    [Observation::Session(session), Observation::Mode(mode.clone().into()), Observation::Ready]
        .into_iter()
        .for_each(emit);
    let mut demo = Demo { commands, mode, scout: None };
    while let Ok(command) = demo.commands.recv() {
        let Command::Send { id, briefing, texts, .. } = command else {
            let _ = demo.obey(command);
            continue;
        };
        emit(Observation::InputTaken(id));
        match demo.turn(briefing.filter(|_| texts.is_empty()).as_deref()) {
            Ok(()) => emit(Observation::TurnCompleted),
            Err(Halt::StdinClosed) => break,
            Err(Halt::Interrupted) => {
                demo.end_scout(Verdict::Stopped);
                emit(Observation::TurnFailed(Failure {
                    kind: FailureKind::Other,
                    text: "Interrupted.".into(),
                }));
            }
        }
    }
    Ok(Exit::Completed)
}

impl Demo {
    /// After a restart it remembers nothing, and goes on from what the briefing tells it, as a model would.
    fn turn(&mut self, briefing: Option<&str>) -> Step {
        let was_told = |fact: &str| briefing.is_some_and(|briefing| briefing.contains(fact));
        if briefing.is_some() {
            self.say(
                TextKind::Message,
                "My process was restarted. abide told me what was cut off, so I carry on from there.",
            )?;
        } else {
            self.say(TextKind::Reasoning, "A test that fails now and then usually races something.")?;
            self.say(TextKind::Message, OPENING)?;
        }
        if !was_told(&format!("Edit {TEST_FILE}")) && !was_told("npm test") {
            if !was_told("its report") {
                let cut_off = briefing.and_then(|text| text[text.find(SCOUT)?..].split([')', ',']).next());
                self.scout(cut_off.map_or_else(|| format!("{SCOUT}{}", new_key()), Into::into))?;
            }
            if self.mode == "plan" {
                return self.say(
                    TextKind::Message,
                    "My plan is to have the test wait for the save itself. In plan mode I change nothing.",
                );
            }
            let diff = "@@ -14,2 +14,2 @@\n   cart.add(book);\n-  await sleep(50);\n+  await cart.saved();";
            let key = begin(&Author::Agent, Action::Edit, &format!("Edit {TEST_FILE}"));
            end(key, ToolState::Completed, diff, Some(DiffStat { added: 1, removed: 1 }));
        }
        let proof = if was_told(PASSED) || self.run_tests()? {
            "All 12 tests pass."
        } else {
            "You did not let me run the tests."
        };
        let answer = format!(
            "Fixed: the test raced its own timer, and now waits for the save itself. {proof} \
             (This was a script. No file was touched.)"
        );
        self.say(TextKind::Message, &answer)
    }

    fn scout(&mut self, id: String) -> Step {
        script::start_subagent(&id, "Scout");
        self.scout = Some(id.clone());
        for (action, title) in [(Action::Search, "Search for sleep("), (Action::Read, "Read src/cart.js")] {
            if self.scout.is_some() {
                let key = begin(&Author::Subagent(id.clone()), action, title);
                self.pause(1200)?;
                end(key, ToolState::Completed, "", None);
            }
        }
        self.end_scout(Verdict::Completed("The test sleeps for 50 ms, and the save can take longer.".into()));
        emit(Observation::ReportRead { id });
        Ok(())
    }

    fn end_scout(&mut self, verdict: Verdict) {
        self.scout
            .take()
            .into_iter()
            .for_each(|id| emit(Observation::SubagentEnded { id, verdict: verdict.clone() }));
    }

    /// Returns whether it was allowed to.
    fn run_tests(&mut self) -> Step<bool> {
        let key = begin(&Author::Agent, Action::Run, "npm test");
        if self.mode != "full" {
            script::ask_to_run(&key, "npm test");
            if !matches!(self.listen(None)?, Some(Answer::Allow { .. })) {
                end(key, ToolState::Denied, "", None);
                return Ok(false);
            }
        }
        self.pause(1500)?;
        end(key, ToolState::Completed, PASSED, None);
        Ok(true)
    }

    fn say(&mut self, kind: TextKind, text: &str) -> Step {
        script::say(kind, text, || self.pause(50))
    }

    fn pause(&mut self, ms: u64) -> Step {
        self.listen(Some(Instant::now() + Duration::from_millis(ms))).map(drop)
    }

    /// Obeys commands until the time is up, or one is an answer.
    fn listen(&mut self, until: Option<Instant>) -> Step<Option<Answer>> {
        loop {
            match self.commands.recv_timeout(
                until.map_or(Duration::MAX, |until| until.saturating_duration_since(Instant::now())),
            ) {
                Ok(Command::Answer { answer, .. }) => return Ok(Some(answer)),
                Ok(command) => self.obey(command)?,
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => return Err(Halt::StdinClosed),
            }
        }
    }

    fn obey(&mut self, command: Command) -> Step {
        match command {
            Command::Interrupt => return Err(Halt::Interrupted),
            Command::Send { id, .. } => emit(Observation::InputTaken(id)),
            Command::StopSubagent { .. } => self.end_scout(Verdict::Stopped),
            Command::SetMode(mode) => self.mode = mode.into(),
            _ => {}
        }
        Ok(())
    }
}
