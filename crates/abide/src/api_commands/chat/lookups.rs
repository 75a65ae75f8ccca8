//! The calls with which a chat finds what it can offer. One that fails only leaves less to offer.

use abide_api::client::{ApiCall, escape, thread_path};
use abide_api::{AgentInfo, Catalog, FileList, ThreadList, ThreadPage};
use abide_core::model::Sender;
use abide_core::view::ResponseView;
use serde::de::DeserializeOwned;

use crate::client::Client;
use crate::client::subscription::PAGE_ITEMS;

const THREADS_IN_HISTORY: usize = 20;

pub enum Lookup {
    Agents { dir: String },
    Catalog { thread: String },
    EarlierPrompts { dir: String },
    OlderResponses { thread: String, before: String, fills_history: bool },
    Files { dir: String, thread: Option<String>, text: String },
}

pub enum Found {
    Agents(Vec<AgentInfo>),
    Catalog(Option<Catalog>),
    /// Oldest first.
    EarlierPrompts(Vec<String>),
    OlderResponses {
        thread: String,
        responses: Vec<ResponseView>,
        fills_history: bool,
    },
    Files(FoundFiles),
}

pub struct FoundFiles {
    /// What was searched for.
    pub text: String,
    pub paths: Vec<String>,
}

impl Lookup {
    pub async fn carry_out(self, client: &Client) -> Found {
        match self {
            Lookup::Agents { dir } => Found::Agents(
                get(client, format!("/api/agents?dir={}", escape(&dir))).await.unwrap_or_default(),
            ),
            Lookup::Catalog { thread } => Found::Catalog(get(client, thread_path(&thread, "/catalog")).await),
            Lookup::EarlierPrompts { dir } => Found::EarlierPrompts(earlier_prompts(client, &dir).await),
            Lookup::OlderResponses { thread, before, fills_history } => {
                let query = format!("?limit={PAGE_ITEMS}&folded=true&before={before}");
                let loaded: Option<ThreadPage> = get(client, thread_path(&thread, &query)).await;
                let responses = loaded.map(|loaded| loaded.page.responses).unwrap_or_default();
                Found::OlderResponses { thread, responses, fills_history }
            }
            Lookup::Files { dir, thread, text } => {
                let mut path = format!("/api/files?dir={}&q={}", escape(&dir), escape(&text));
                if let Some(thread) = thread {
                    path += &format!("&thread={}", escape(&thread));
                }
                let list: Option<FileList> = get(client, path).await;
                Found::Files(FoundFiles { text, paths: list.map(|list| list.files).unwrap_or_default() })
            }
        }
    }
}

/// The last prompts of the project's newest threads, oldest first.
async fn earlier_prompts(client: &Client, dir: &str) -> Vec<String> {
    let list: Option<ThreadList> = get(client, format!("/api/threads?project={}", escape(dir))).await;
    let threads = list.into_iter().flat_map(|list| list.threads);
    // A delegated subagent's prompts were written by a model.
    let users_own = threads.filter(|thread| thread.parent.is_none());

    let mut responses = Vec::new();
    for thread in users_own.take(THREADS_IN_HISTORY) {
        let loaded: Option<ThreadPage> = get(client, thread_path(&thread.id, "?folded=true")).await;
        responses.extend(loaded.into_iter().flat_map(|loaded| loaded.page.responses));
    }
    responses.sort_by_key(|response| response.began_at);
    prompts_of(&responses)
}

/// What the user wrote, and not a forge or an agent.
pub fn prompts_of(responses: &[ResponseView]) -> Vec<String> {
    let users_own = responses.iter().filter(|response| response.sender == Sender::User);
    users_own.filter_map(|response| response.prompt.clone()).collect()
}

/// Typing is no reason to start a host that the user has stopped.
async fn get<T: DeserializeOwned>(client: &Client, path: String) -> Option<T> {
    client.call_if_running(&ApiCall::get(path)).await.ok()?
}
