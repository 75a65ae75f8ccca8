//! The entries of a response.
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Ask, ChildReport, Excerpt, Id, Message, Note, Subagent, Time, is_default};

/// The text of the divider before which the user wants all forgotten. It is known by this, so it never changes.
pub const CONTEXT_CLEARED: &str = "Context cleared";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: Id,
    pub response: Id,
    pub at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Author,
    pub body: Body,
}

impl Item {
    /// Returns the item as this subagent's work. A request keeps its asker's name, since clients hear of a
    /// change only when an item's own row has one.
    pub(crate) fn filed_under(mut self, subagent: &Subagent) -> Self {
        if let Body::Request(ask) = &mut self.body {
            ask.asker = Some(subagent.name.clone());
        }
        self.by = Author::Subagent(subagent.id.clone());
        self
    }

    /// The ids of the stored texts that it refers to.
    pub fn texts(&self) -> Vec<Id> {
        match &self.body {
            Body::Text(_, TextState::Streaming) => Vec::new(),
            Body::Text(..) => vec![self.id],
            Body::Steer(message) => Vec::from_iter(message.text.whole),
            Body::Tool(tool) => [tool.input.whole, tool.output.whole].into_iter().flatten().collect(),
            Body::Report(report) => Vec::from_iter(report.text.whole),
            Body::Request(ask) => Vec::from_iter(ask.detail.whole),
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_by_subagent(&self, id: &str) -> bool {
        self.by.subagent() == Some(id)
    }
}

/// An item that the agent may still add to, with the agent's own name for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenItem {
    pub key: String,
    pub item: Item,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    #[default]
    Agent,
    Subagent(String),
    /// A subagent that is so far known only by the tool call that started it.
    StartedBy(String),
}

impl Author {
    pub fn subagent(&self) -> Option<&str> {
        match self {
            Author::Subagent(id) => Some(id),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The streamed text itself is stored under the item's id.
    Text(TextKind, TextState),
    /// A user's message that joined a running turn.
    Steer(Message),
    Tool(Tool),
    Request(Ask),
    Todos(Vec<Todo>),
    /// Its entries are rows of their own, since they outlive the turn.
    Roster,
    Restart(Note),
    /// A delegated subagent's result reached the model here.
    Report(ChildReport),
    /// The model's context was summarized or cleared.
    Compaction(String),
    Notice(Level, String),
}

/// How an item is drawn in a finished response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Drawn {
    /// Inside the fold, where it may be grouped with its neighbours.
    Work,
    /// Inside the fold, in a row of its own. It stays visible if the fold hides nothing else.
    Note,
    /// Outside the fold.
    Apart,
    /// Outside the fold, across the whole width: the model's context breaks here.
    Divider,
}

impl Body {
    pub fn drawn(&self) -> Drawn {
        match self {
            Body::Text(..) | Body::Tool(_) | Body::Request(_) | Body::Todos(_) => Drawn::Work,
            Body::Notice(Level::Info | Level::Error, _) => Drawn::Work,
            Body::Restart(_) => Drawn::Note,
            Body::Steer(_) | Body::Roster | Body::Report(_) | Body::Notice(Level::Warning, _) => Drawn::Apart,
            Body::Compaction(_) => Drawn::Divider,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextKind {
    Message,
    Reasoning,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TextState {
    Streaming,
    Completed,
    /// It stays as it was seen. The model may not remember it.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub action: Action,
    pub title: String,
    pub state: ToolState,
    /// The command, or the arguments. It is empty where the title says it all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub input: Excerpt,
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: Excerpt,
    /// This is present when the output is a unified diff.
    #[serde(default, skip_serializing_if = "is_default")]
    pub diff: Option<DiffStat>,
}

/// What a tool does, whatever its agent calls it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Run,
    Read,
    Edit,
    Search,
    Fetch,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolState {
    /// For the user's approval.
    Waiting,
    Running,
    Completed,
    Failed,
    Denied,
    /// It has no result. If it was running, it may have done part of its work.
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DiffStat {
    pub added: u32,
    pub removed: u32,
}

/// One line of the agent's task list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Todo {
    pub id: String,
    pub title: String,
    pub state: TodoState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TodoState {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warning,
    Error,
}
