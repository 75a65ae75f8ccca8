//! The bodies of requests and replies. Threads and items are the core's views.

use abide_agents::{Capabilities, Protocol};
use abide_core::model::{Answer, Id, Mode, Time};
use abide_core::view::{Change, Page, ThreadView};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

mod checkup;
mod daily;

pub use abide_agents::Catalog;

pub use self::checkup::*;
pub use self::daily::*;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub type Variables = std::collections::BTreeMap<String, String>;

/// On every reply: the host's version, and whether its program has been replaced since it started.
pub const VERSION_HEADER: &str = "abide-version";
pub const OUTDATED_HEADER: &str = "abide-outdated";
/// The header that makes a call safe to repeat.
pub const KEY_HEADER: &str = "idempotency-key";

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct HostStatus {
    pub pid: u32,
    pub url: String,
    pub version: String,
    /// Changes when the web app does.
    pub app: String,
    pub started_at: Time,
    /// By the host's clock.
    pub now: Time,
    pub user_home: Option<String>,
    /// Why nothing can be stored, such as a full disk. Null while all is well.
    pub trouble: Option<String>,
    #[serde(flatten)]
    pub receipt: Receipt,
}

/// What the host did about the threads that it found live when it started.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    /// Their agents worked on while no host ran.
    pub kept_alive: Vec<ThreadName>,
    /// Their agents had died, and their work was taken up again.
    pub continued: Vec<ThreadName>,
    /// They need the user.
    pub waiting: Vec<ThreadName>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadName {
    pub id: String,
    pub title: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ShutDown {
    /// Whether to end every agent first, which pauses its work until the next start.
    pub end_agents: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AgentInfo {
    pub name: String,
    pub protocol: Protocol,
    /// By the login shell's `PATH`.
    pub installed: bool,
    pub install_hint: String,
    /// Whether a new thread gets it, and the settings that the configuration would give that thread.
    pub default: bool,
    pub default_mode: Option<String>,
    pub default_model: Option<String>,
    pub catalog: Catalog,
    #[serde(flatten)]
    pub capabilities: Capabilities,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadList {
    /// Those that need the user first, and then the newest.
    pub threads: Vec<ThreadView>,
    /// Pass it as `after` for the next page. Null on the last.
    pub next: Option<String>,
    /// Pass it as `Last-Event-ID` to follow on from exactly this state.
    pub cursor: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadPage {
    #[serde(flatten)]
    pub page: Page,
    /// Pass it as `Last-Event-ID` to follow on from exactly this state.
    pub cursor: String,
}

/// The caller's environment, for the thread's next agent. It is never stored. Without it, the thread
/// keeps the one it has, or gets the login shell's.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(transparent)]
pub struct CallerEnv(pub Variables);

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewThread {
    pub prompt: String,
    /// An absolute path.
    pub dir: String,
    /// Gives it a git worktree and a branch of its own.
    #[serde(default)]
    pub worktree: bool,
    /// Trusts the hooks, plugins and MCP servers that the directory now has, without asking.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trust: bool,
    /// By default the configured one, or else the first that is installed.
    pub agent: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    #[schema(value_type = Option<String>)]
    pub mode: Option<Mode>,
    #[serde(default)]
    pub attachments: Vec<Uploaded>,
    pub env: Option<CallerEnv>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    pub prompt: String,
    /// Whether it joins the running turn instead of waiting for its own.
    #[serde(default)]
    pub steer: bool,
    /// Changes the thread's model, at once.
    pub model: Option<String>,
    /// Changes how hard the thread's model thinks, from its next turn.
    pub effort: Option<String>,
    /// Changes the thread's mode, at once.
    #[schema(value_type = Option<String>)]
    pub mode: Option<Mode>,
    #[serde(default)]
    pub attachments: Vec<Uploaded>,
    pub env: Option<CallerEnv>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Uploaded {
    /// From `POST /api/uploads`.
    pub id: String,
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UploadId {
    pub id: String,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Configure {
    pub model: Option<String>,
    pub effort: Option<String>,
    #[schema(value_type = Option<String>)]
    pub mode: Option<Mode>,
    pub title: Option<String>,
    /// Points an idle thread at the place to which its directory has moved.
    pub dir: Option<String>,
    /// Archiving stops the thread's work, and takes its children along. Sending to it brings it back.
    pub archived: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditQueued {
    pub prompt: Option<String>,
    /// Its new index in the queue, from 0.
    pub position: Option<usize>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAnswer {
    pub answer: Answer,
    pub env: Option<CallerEnv>,
}

/// With neither field, all of the thread's work stops.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Stop {
    /// Only the turn. Background work goes on.
    #[serde(default)]
    pub turn: bool,
    /// Only this subagent or background command.
    pub subagent: Option<String>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Continue {
    /// Hands the thread to this agent, which goes on from a recap of the transcript.
    pub agent: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    #[schema(value_type = Option<String>)]
    pub mode: Option<Mode>,
    pub env: Option<CallerEnv>,
}

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub env: Option<CallerEnv>,
}

/// The call is on the disk.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Accepted {
    /// The thread's whole id.
    pub id: String,
    /// The message that the call sent.
    pub message: Option<Id>,
    /// What the user should know, such as that a worktree was kept.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Pairing {
    /// Signs one browser in, once. It and `public_link` hold the same code.
    pub link: String,
    pub public_link: Option<String>,
    /// A QR code of the public link, or else of the other: rows in which `1` is dark.
    pub qr: Vec<String>,
    pub expires_at: Time,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DeviceInfo {
    pub id: String,
    pub name: String,
    pub paired_at: Time,
    /// Whether it is the one that asks.
    pub current: bool,
}

/// A call of one of the tools that `abide mcp` gives a model.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewErrand {
    /// A fresh UUID, and the same one to repeat the call.
    pub call: String,
    pub tool: Tool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
pub enum Tool {
    SpawnSubagent {
        name: String,
        prompt: String,
        agent: Option<String>,
        model: Option<String>,
        worktree: Option<bool>,
    },
    MessageSubagent {
        id: String,
        prompt: String,
    },
    WaitSubagents {
        ids: Option<Vec<String>>,
    },
    StopSubagent {
        id: String,
    },
    ListSubagents {},
    ReadSubagent {
        id: String,
        run: Option<usize>,
        offset: Option<usize>,
    },
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ErrandReply {
    /// For the model. Null if the errand is not over, and is to be repeated.
    pub text: Option<String>,
}

/// The data of the event `update`: one step from one whole state to the next.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Update {
    pub cursor: String,
    pub threads: Vec<ThreadUpdate>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ThreadUpdate {
    pub id: String,
    pub changes: Vec<Change>,
}

/// The data of the event `goodbye`: the host is leaving on purpose.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Goodbye {
    /// Whether the user stopped it. Otherwise agents work on, and a host is expected back.
    pub stopped: bool,
}

/// A server-sent event.
#[derive(Debug)]
pub enum FeedEvent {
    Update(Update),
    /// The cursor cannot be followed on from. The client loads afresh, and connects with the new cursor.
    Reset,
    Goodbye(Goodbye),
}

impl FeedEvent {
    /// Reads the text between two blank lines. `None` for a comment, or an event of a later version.
    pub fn decode(text: &str) -> serde_json::Result<Option<Self>> {
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
        Ok(match field("event: ") {
            "update" => Some(FeedEvent::Update(serde_json::from_str(field("data: "))?)),
            "reset" => Some(FeedEvent::Reset),
            "goodbye" => Some(FeedEvent::Goodbye(serde_json::from_str(field("data: "))?)),
            _ => None,
        })
    }
}
