//! What the model has to be told after its agent died, and the words for it.

use serde::{Deserialize, Serialize};

use super::{
    Excerpt, Interruption, Message, Note, Report, Resumer, RunResult, Subagent, SubagentState, ToolState,
    clip, words_of_results,
};
use crate::Past;

/// Enough of a command or a prompt to know it by, and a bound on the briefing.
const QUOTE_CHARS: usize = 20_000;
const REPORT_CHARS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BriefingPoint {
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
    /// It was cut off. `parent` is the subagent that it works for.
    Subagent {
        id: String,
        name: String,
        resumer: Resumer,
        parent: Option<String>,
    },
    SubagentStopped {
        id: String,
        name: String,
    },
    Background {
        command: String,
    },
    BackgroundEnded {
        command: String,
    },
    Report(Report),
    /// The user stopped the work that the other points are about.
    Stopped,
}

/// A tool call or a request, as the model would know it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub title: String,
    pub input: Excerpt,
    pub subagent: Option<String>,
}

impl BriefingPoint {
    /// Whether it asks the model to bring work back.
    pub fn revives(&self) -> bool {
        matches!(self, BriefingPoint::Subagent { .. } | BriefingPoint::Background { .. })
    }

    fn words(&self, past: &dyn Past, briefing: &Briefing) -> String {
        let is_cut_off = |subagent: &str| {
            briefing
                .points
                .iter()
                .any(|point| matches!(point, BriefingPoint::Subagent { id, .. } if id == subagent))
        };
        match self {
            BriefingPoint::Stopped => {
                "The user stopped your last turn. Take it up again only if the user asks.".into()
            }
            BriefingPoint::SubagentStopped { id, name } => format!(
                "The user stopped the subagent {name:?} ({id}). Do not resume it, whatever any other notice says."
            ),
            BriefingPoint::BackgroundEnded { command } => format!(
                "This background command had run to its end before the restart, whatever any other notice says. \
                 Read its output before you think of running it again:\n{}",
                quote(command, QUOTE_CHARS)
            ),
            BriefingPoint::PossiblySeen(message) => {
                let files: String =
                    message.attachments.iter().map(|a| format!("\n(attached: {})", a.name)).collect();
                let text = quote(&format!("{}{files}", message.text.load(past)), usize::MAX);
                format!("The user sent this message, which you may have seen already:\n{text}")
            }
            BriefingPoint::Finished { call, state, output } => {
                let how = if *state == ToolState::Completed { "finished" } else { "failed" };
                let (call, output) = (call.words(past), quote(output, QUOTE_CHARS));
                format!(
                    "This call had {how} before the restart, even if you see no result for it:\n{call}\nIts output began:\n{output}"
                )
            }
            BriefingPoint::CutOff { call, may_have_run: true } => format!(
                "This call was cut off. It may have run, in part or in full, so check before you repeat it:\n{}",
                call.words(past)
            ),
            BriefingPoint::CutOff { call, may_have_run: false } => {
                format!("This call was still awaiting approval. It did not run:\n{}", call.words(past))
            }
            BriefingPoint::Answered {
                call: call @ Quote { subagent: Some(id), .. }, allowed: true, ..
            } => format!(
                "The user has since approved this for the subagent {id} alone. Once resumed, it is to \
                 make the same call again:\n{}",
                call.words(past)
            ),
            BriefingPoint::Answered { call, allowed: true, .. } => {
                format!("The user has since approved this. Make the same call again:\n{}", call.words(past))
            }
            BriefingPoint::Answered { call, answer, .. } => {
                format!("You had asked the user about this:\n{}\nThe user {answer}", call.words(past))
            }
            BriefingPoint::Subagent { id, name, .. } if briefing.resumed().contains(&id.as_str()) => format!(
                "The subagent {name:?} ({id}) was cut off, and abide has resumed it. Do not resume it or start \
                 another: its report will come as a message."
            ),
            BriefingPoint::Subagent { id, name, parent: Some(parent), .. } if is_cut_off(parent) => format!(
                "The subagent {name:?} was cut off while it worked for the subagent {parent}. Do not resume it \
                 yourself. If you resume {parent}, tell it that it can resume this one by its id, {id}."
            ),
            BriefingPoint::Subagent { name, resumer: Resumer::ModelAs(id), .. }
            | BriefingPoint::Subagent { id, name, .. } => format!(
                "The subagent {name:?} was cut off. If its work is still needed, resume it by its id, {id}, \
                 which keeps its history. Do not start a new one for the same task."
            ),
            BriefingPoint::Background { command } => format!(
                "This background command was cut off and is no longer running. Start it again if it is still needed:\n{}",
                quote(command, QUOTE_CHARS)
            ),
            BriefingPoint::Report(Report { subagent, name, state, text }) => format!(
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

pub(crate) fn quote(text: &str, max_chars: usize) -> String {
    let lines: Vec<_> = clip(text, max_chars).lines().map(|line| format!("> {line}")).collect();
    if lines.is_empty() { "> (nothing)".into() } else { lines.join("\n") }
}

/// Everything that one input tells the model besides the user's own words.
pub(crate) struct Briefing<'a> {
    /// `None` when it only goes ahead of a new message.
    pub continues: Option<&'a Note>,
    pub working_on: Option<&'a Message>,
    pub points: &'a [BriefingPoint],
    pub dir: &'a str,
    pub recap: Option<String>,
    pub results: &'a [RunResult],
    /// The delegated subagents that are at work.
    pub children: &'a [Subagent],
    pub has_message: bool,
}

const RESTARTED: &str = "Your process was cut off by a restart.";
const NO_REFUSAL: &str = "That was no refusal: nobody rejected or interrupted your work.";
const GO_ON: &str = "Continue from where you left off, without repeating what is done.";
const SENDER: &str = "This notice is from abide, which hosts this session.";

impl Briefing<'_> {
    /// The subagents that abide resumes itself. A new message leaves that to the model, which may be told otherwise.
    pub fn resumed(&self) -> Vec<&str> {
        let points = self.points.iter().filter(|_| self.continues.is_some() && self.recap.is_none());
        points
            .filter_map(|point| {
                if let BriefingPoint::Subagent { id, resumer: Resumer::Abide, .. } = point {
                    Some(id.as_str())
                } else {
                    None
                }
            })
            .collect()
    }

    pub fn words(&self, past: &dyn Past) -> String {
        let mut opening = vec![SENDER];
        opening.extend(match self.continues.map(|note| note.cause) {
            None if self.points.is_empty() && self.recap.is_some() => {
                Some("You are taking over a conversation.")
            }
            None | Some(Interruption::ServerRestart | Interruption::AgentRestart) => None,
            Some(Interruption::Outage) => Some("Your turn ended because the model's API was out of reach."),
            Some(Interruption::UsageLimit) => Some("Your turn ended at a usage limit."),
            Some(Interruption::Error) => Some("Your turn ended with an error."),
        });
        let shell = format!("Your shell starts afresh, in {}.", self.dir);
        let was_restarted = !self.points.is_empty() || self.continues.is_some_and(Note::follows_restart);
        if was_restarted {
            opening.push(RESTARTED);
            opening.extend((!self.points.contains(&BriefingPoint::Stopped)).then_some(NO_REFUSAL));
            opening.push(&shell);
        }
        let closing = match self.continues {
            None if self.has_message => "The user's message follows.",
            None => "Go on with whatever this calls for.",
            Some(note) if note.background => "Restart what is still needed, and leave the rest.",
            Some(_) => GO_ON,
        };
        let mut paragraphs = vec![opening.join(" ")];
        paragraphs.extend(self.recap.clone());
        paragraphs.extend(self.working_on.map(|message| {
            format!(
                "You were working on this message from the user:\n{}",
                quote(&message.text.load(past), QUOTE_CHARS)
            )
        }));
        // A subagent is a part of the session that started it, and a recap means another session.
        let points = self
            .points
            .iter()
            .filter(|point| self.recap.is_none() || !matches!(point, BriefingPoint::Subagent { .. }));
        paragraphs.extend(points.map(|point| point.words(past, self)));
        let goes_on = |Subagent { name, id, .. }: &Subagent| {
            format!(
                "The subagent {name:?} ({id}), which abide runs for you, goes on with its work. Do not spawn it \
                 again: its report will reach you."
            )
        };
        paragraphs
            .extend(self.children.iter().filter(|_| was_restarted || self.recap.is_some()).map(goes_on));
        paragraphs.extend(words_of_results(self.results, past));
        paragraphs.push(closing.into());
        paragraphs.join("\n\n")
    }

    /// What a subagent that abide resumes is told.
    pub fn words_for(&self, subagent: &str, past: &dyn Past) -> String {
        let is_its = |point: &&BriefingPoint| match point {
            BriefingPoint::CutOff { call, .. } | BriefingPoint::Answered { call, .. } => {
                call.subagent.as_deref() == Some(subagent)
            }
            _ => false,
        };
        let points = self.points.iter().filter(is_its).map(|point| point.words(past, self));
        [format!("{SENDER} {RESTARTED} {NO_REFUSAL}")]
            .into_iter()
            .chain(points)
            .chain([GO_ON.into()])
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}
