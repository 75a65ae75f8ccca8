//! The calls with which a thread's agent runs subagents.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// A call of one of the tools that `abide mcp` gives a model.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewErrand)]
pub struct DelegationCall {
    /// A fresh UUID. To repeat the call, send the same one again.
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
#[schema(as = ErrandReply)]
pub struct DelegationReply {
    /// The result for the model. It is null if the call is not over yet, and has to be repeated.
    pub text: Option<String>,
}
