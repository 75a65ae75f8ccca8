//! What the model has to be told after its agent died, and the words for it.

use serde::{Deserialize, Serialize};

use super::{Excerpt, Interruption, Message, Note, Report, SubagentState, ToolState, clip};
use crate::Past;

/// Enough of a command or a prompt to know it by, and a bound on the briefing.
const QUOTE_CHARS: usize = 20_000;
const REPORT_CHARS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Point {
    /// A message that the dead agent may or may not have saved.
    PossiblySeen(Message),
    Finished {
        call: Quote,
        state: ToolState,
        output: String,
    },
    CutOff {
        call: Quote,
        may_have_run: bool,
    },
    Answered {
        call: Quote,
        answer: String,
        allowed: bool,
    },
    Subagent {
        id: String,
        name: String,
    },
    Background {
        command: String,
    },
    Report(Report),
}

/// A tool call or a request, as the model would know it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub title: String,
    pub input: Excerpt,
    pub subagent: Option<String>,
}

impl Point {
    /// Whether it asks the model to bring work back.
    pub fn revives(&self) -> bool {
        matches!(self, Point::Subagent { .. } | Point::Background { .. })
    }

    fn words(&self, past: &dyn Past) -> String {
        match self {
            Point::PossiblySeen(message) => {
                let files: String =
                    message.attachments.iter().map(|a| format!("\n(attached: {})", a.name)).collect();
                let text = quote(&format!("{}{files}", message.text.load(past)), usize::MAX);
                format!("The user sent this message, which you may have seen already:\n{text}")
            }
            Point::Finished { call, state, output } => {
                let how = if *state == ToolState::Completed { "finished" } else { "failed" };
                let (call, output) = (call.words(past), quote(output, QUOTE_CHARS));
                format!(
                    "This call had {how} before the restart, even if you see no result for it:\n{call}\nIts output began:\n{output}"
                )
            }
            Point::CutOff { call, may_have_run: true } => format!(
                "This call was cut off. It may have run, in part or in full, so check before you repeat it:\n{}",
                call.words(past)
            ),
            Point::CutOff { call, may_have_run: false } => {
                format!("This call was still awaiting approval. It did not run:\n{}", call.words(past))
            }
            Point::Answered { call, allowed: true, .. } => {
                format!("The user has since approved this. Make the same call again:\n{}", call.words(past))
            }
            Point::Answered { call, answer, .. } => {
                format!("You had asked the user about this:\n{}\nThe user {answer}", call.words(past))
            }
            Point::Subagent { id, name } => format!(
                "The subagent {name:?} was cut off. If its work is still needed, resume it by its id, {id}, \
                 which keeps its history. Do not start a new one for the same task."
            ),
            Point::Background { command } => format!(
                "This background command was cut off and is no longer running. Start it again if it is still needed:\n{}",
                quote(command, QUOTE_CHARS)
            ),
            Point::Report(Report { subagent, name, state, text }) => format!(
                "The subagent {name:?} ({subagent}) {} before the restart, whatever any other notice says. \
                 You may not have received its report:\n{}",
                if *state == SubagentState::Completed { "finished" } else { "failed" },
                quote(&text.load(past), REPORT_CHARS)
            ),
        }
    }
}

impl Quote {
    fn words(&self, past: &dyn Past) -> String {
        let input = self.input.load(past);
        let text = match self.title.strip_suffix('…').unwrap_or(&self.title).trim_end() {
            title if input.starts_with(title) => input,
            _ => format!("{}\n{input}", self.title),
        };
        let by = self.subagent.as_ref().map(|id| format!("\n(made by the subagent {id})"));
        quote(&text, QUOTE_CHARS) + &by.unwrap_or_default()
    }
}

fn quote(text: &str, max_chars: usize) -> String {
    let lines: Vec<_> = clip(text, max_chars).lines().map(|line| format!("> {line}")).collect();
    if lines.is_empty() { "> (nothing)".into() } else { lines.join("\n") }
}

/// Everything that one input tells the model besides the user's own words.
pub(crate) struct Briefing<'a> {
    /// `None` when it only goes ahead of a new message.
    pub continues: Option<&'a Note>,
    pub working_on: Option<&'a Message>,
    pub points: &'a [Point],
    pub recap: Option<String>,
}

impl Briefing<'_> {
    pub fn words(&self, past: &dyn Past) -> String {
        let opening = match self.continues.map(|note| note.cause) {
            None | Some(Interruption::ServerRestart | Interruption::AgentRestart) => {
                "Your process was cut off by a restart. That was no refusal: nobody rejected or interrupted your work."
            }
            Some(Interruption::Outage) => "Your turn ended because the model's API was out of reach.",
            Some(Interruption::UsageLimit) => "Your turn ended at a usage limit.",
            Some(Interruption::Error) => "Your turn ended with an error.",
        };
        let closing = match self.continues {
            None => "The user's message follows.",
            Some(note) if note.background => "Restart what is still needed, and leave the rest.",
            Some(_) => "Continue from where you left off, without repeating what is done.",
        };
        let mut paragraphs = vec![format!("This notice is from abide, which hosts this session. {opening}")];
        paragraphs.extend(self.recap.clone());
        paragraphs.extend(self.working_on.map(|message| {
            format!(
                "You were working on this message from the user:\n{}",
                quote(&message.text.load(past), QUOTE_CHARS)
            )
        }));
        paragraphs.extend(self.points.iter().map(|point| point.words(past)));
        paragraphs.push(closing.into());
        paragraphs.join("\n\n")
    }
}
