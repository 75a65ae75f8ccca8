//! The calls with which a chat finds what it can offer. One that fails only leaves less to offer.

use abide_api::client::{ApiCall, escape, thread_path};
use abide_api::{AgentInfo, Catalog, FileList};
use serde::de::DeserializeOwned;

use crate::client::Client;

pub enum Lookup {
    Agents { dir: String },
    Catalog { thread: String },
    Files { dir: String, thread: Option<String>, text: String },
}

pub enum Found {
    Agents(Vec<AgentInfo>),
    Catalog(Option<Catalog>),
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

/// Typing is no reason to start a host that the user has stopped.
async fn get<T: DeserializeOwned>(client: &Client, path: String) -> Option<T> {
    client.call_if_running(&ApiCall::get(path)).await.ok()?
}
