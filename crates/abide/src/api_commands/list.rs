//! `list`.

use abide_api::ThreadList;
use abide_api::client::ApiCall;
use abide_core::view::ThreadView;

use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::thread_table::{nest, table};
use crate::terminal::window::line_width;
use crate::terminal::{print, print_json};

pub async fn run(client: &Client, archived: bool, json: bool) -> Result {
    let threads = fetch_all(client, archived).await?;
    if json {
        print_json(&threads)?;
    } else if threads.is_empty() && archived {
        eprintln!("No thread is archived.");
    } else if threads.is_empty() {
        eprintln!("No threads yet. Start one with `abide run \"…\"`.");
    } else {
        print(&table(&nest(threads.iter()), line_width()))?;
    }
    Ok(Exit::Completed)
}

pub(super) async fn fetch_all(client: &Client, archived: bool) -> Result<Vec<ThreadView>> {
    let first_page = format!("/api/threads?limit=1000&archived={archived}");
    let mut path = first_page.clone();
    let mut threads = Vec::new();
    loop {
        let list: ThreadList = client.call(&ApiCall::get(path)).await?;
        threads.extend(list.threads);
        let Some(next) = list.next else { return Ok(threads) };
        path = format!("{first_page}&after={next}");
    }
}
