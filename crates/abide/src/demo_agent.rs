//! The demo agent: a script that needs no account and touches no file. It runs under a real keeper, so a
//! newcomer can watch a turn, a subagent and a request survive a restart.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use abide_core::agent::{Command, Observation, Verdict};
use abide_core::model::{Action, Answer, Author, DiffStat, Failure, FailureKind, Mode, TextKind, ToolState};

use crate::failure::{self, Exit};
use crate::scripted_agent::{self, begin_tool, emit, end_tool, new_key};

const EDIT_TITLE: &str = "Edit test/cart.test.js";
const TEST_COMMAND: &str = "npm test";
const TEST_OUTPUT: &str = "12 passed, 0 failed";
const SUBAGENT_ID_PREFIX: &str = "scout-";

const WORD_TIME: Duration = Duration::from_millis(50);
const SUBAGENT_TOOL_TIME: Duration = Duration::from_millis(1200);
const TEST_TIME: Duration = Duration::from_millis(1500);

const OPENING: &str = "I am abide's demo agent: a script with no model behind it, which only pretends to fix a flaky test. \
    While I work, try to get in my way from another terminal. Run `abide host restart`, or `kill -9` the pid that \
    `abide host status` shows. I will not miss a word.";

/// Why a turn does not go on.
enum Halt {
    Interrupted,
    StdinClosed,
}

struct DemoAgent {
    commands: Receiver<Command>,
    mode: Mode,
    /// The id of the subagent, while it is at work.
    subagent: Option<String>,
}

pub fn run(mode: Mode, session: String) -> failure::Result {
    let commands = read_commands();
    emit(Observation::Session(session));
    emit(Observation::Mode(mode.clone()));
    emit(Observation::Ready);

    let mut agent = DemoAgent { commands, mode, subagent: None };
    while let Ok(command) = agent.commands.recv() {
        let Command::Send { id, briefing, texts, .. } = command else {
            // Between turns there is nothing to interrupt.
            let _ = agent.obey(command);
            continue;
        };
        emit(Observation::InputTaken(id));
        // A new message from the user starts the script afresh, whatever the briefing says.
        let briefing = if texts.is_empty() { briefing } else { None };
        match agent.play_turn(briefing.as_deref()) {
            Ok(()) => emit(Observation::TurnCompleted),
            Err(Halt::StdinClosed) => break,
            Err(Halt::Interrupted) => {
                agent.end_subagent(Verdict::Stopped);
                let failure = Failure { kind: FailureKind::Other, text: "Interrupted.".into() };
                emit(Observation::TurnFailed(failure));
            }
        }
    }
    Ok(Exit::Completed)
}

/// Reads stdin on a thread of its own, so that the agent can wait for a command with a timeout.
fn read_commands() -> Receiver<Command> {
    let (sender, commands) = mpsc::channel();
    std::thread::spawn(move || {
        while let Some(command) = scripted_agent::next_command() {
            if sender.send(command).is_err() {
                break;
            }
        }
    });
    commands
}

/// The id of the subagent that a restart cut off, if the briefing names one.
fn interrupted_subagent(briefing: &str) -> Option<&str> {
    let start = briefing.find(SUBAGENT_ID_PREFIX)?;
    briefing[start..].split([')', ',']).next()
}

impl DemoAgent {
    /// After a restart the agent remembers nothing. It goes on from what the briefing tells it, as a model
    /// would.
    fn play_turn(&mut self, briefing: Option<&str>) -> Result<(), Halt> {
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

        let has_edited = was_told(EDIT_TITLE) || was_told(TEST_COMMAND);
        if !has_edited {
            if !was_told("its report") {
                let id = match briefing.and_then(interrupted_subagent) {
                    Some(id) => id.to_owned(),
                    None => format!("{SUBAGENT_ID_PREFIX}{}", new_key()),
                };
                self.run_subagent(id)?;
            }
            if self.mode == Mode::Plan {
                return self.say(
                    TextKind::Message,
                    "My plan is to have the test wait for the save itself. In plan mode I change nothing.",
                );
            }
            let diff = "@@ -14,2 +14,2 @@\n   cart.add(book);\n-  await sleep(50);\n+  await cart.saved();";
            let key = begin_tool(Author::Agent, Action::Edit, EDIT_TITLE);
            end_tool(key, ToolState::Completed, diff, Some(DiffStat { added: 1, removed: 1 }));
        }

        let have_tests_run = if was_told(TEST_OUTPUT) { true } else { self.run_tests()? };
        let proof = if have_tests_run { "All 12 tests pass." } else { "You did not let me run the tests." };
        let answer = format!(
            "Fixed: the test raced its own timer, and now waits for the save itself. {proof} \
             (This was a script. No file was touched.)"
        );
        self.say(TextKind::Message, &answer)
    }

    fn run_subagent(&mut self, id: String) -> Result<(), Halt> {
        scripted_agent::start_subagent(&id, "Scout");
        self.subagent = Some(id.clone());
        for (action, title) in [(Action::Search, "Search for sleep("), (Action::Read, "Read src/cart.js")] {
            // The user may have stopped the subagent during its last tool call.
            if self.subagent.is_none() {
                break;
            }
            let key = begin_tool(Author::Subagent(id.clone()), action, title);
            self.pause(SUBAGENT_TOOL_TIME)?;
            end_tool(key, ToolState::Completed, "", None);
        }
        let report = "The test sleeps for 50 ms, and the save can take longer.";
        self.end_subagent(Verdict::Completed(report.into()));
        emit(Observation::ReportRead { id });
        Ok(())
    }

    fn end_subagent(&mut self, verdict: Verdict) {
        if let Some(id) = self.subagent.take() {
            emit(Observation::SubagentEnded { id, verdict });
        }
    }

    /// Returns whether the agent was allowed to run them.
    fn run_tests(&mut self) -> Result<bool, Halt> {
        let key = begin_tool(Author::Agent, Action::Run, TEST_COMMAND);
        if self.mode != Mode::Full {
            scripted_agent::ask_to_run(&key, TEST_COMMAND);
            let answer = self.obey_until_answer(None)?;
            if !matches!(answer, Some(Answer::Allow { .. })) {
                end_tool(key, ToolState::Denied, "", None);
                return Ok(false);
            }
        }
        self.pause(TEST_TIME)?;
        end_tool(key, ToolState::Completed, TEST_OUTPUT, None);
        Ok(true)
    }

    fn say(&mut self, kind: TextKind, text: &str) -> Result<(), Halt> {
        scripted_agent::say(kind, text, || self.pause(WORD_TIME))
    }

    fn pause(&mut self, length: Duration) -> Result<(), Halt> {
        self.obey_until_answer(Some(Instant::now() + length))?;
        Ok(())
    }

    /// Obeys commands until one of them is an answer. Returns `None` if the deadline comes first.
    fn obey_until_answer(&mut self, deadline: Option<Instant>) -> Result<Option<Answer>, Halt> {
        loop {
            let time_left = match deadline {
                Some(deadline) => deadline.saturating_duration_since(Instant::now()),
                None => Duration::MAX,
            };
            match self.commands.recv_timeout(time_left) {
                Ok(Command::Answer { answer, .. }) => return Ok(Some(answer)),
                Ok(command) => self.obey(command)?,
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => return Err(Halt::StdinClosed),
            }
        }
    }

    fn obey(&mut self, command: Command) -> Result<(), Halt> {
        match command {
            Command::Interrupt => return Err(Halt::Interrupted),
            Command::Send { id, .. } => emit(Observation::InputTaken(id)),
            Command::StopSubagent { .. } => self.end_subagent(Verdict::Stopped),
            Command::SetMode(mode) => self.mode = mode,
            _ => {}
        }
        Ok(())
    }
}
