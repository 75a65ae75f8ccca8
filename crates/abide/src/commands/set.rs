//! `set`.

use abide_api::{AgentInfo, Configure, ThreadPage};
use abide_core::model::Mode;

use super::answer::calling_thread;
use crate::args::Settings;
use crate::client::{ApiCall, Client, thread_path};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{BOLD, DIM, paint};
use crate::terminal::text::{fit, width};

pub async fn run(
    client: &Client,
    thread: &str,
    dir: Option<std::path::PathBuf>,
    Settings { model, effort, mode }: Settings,
) -> Result {
    let dir = dir.as_deref().map(super::message::absolute).transpose()?;
    if dir.is_some() || model.is_some() || effort.is_some() || mode.is_some() {
        let configure = Configure {
            dir,
            model,
            effort,
            mode: permitted_mode(client, mode, false).await?,
            ..Configure::default()
        };
        return super::configure(client, thread, configure).await;
    }
    let ThreadPage { page, .. } = client.call(&ApiCall::get(thread_path(thread, "?limit=1"))).await?;
    let catalog: abide_api::Catalog = client.call(&ApiCall::get(thread_path(thread, "/catalog"))).await?;
    let agents: Vec<AgentInfo> = client.call(&ApiCall::get("/api/agents".into())).await?;
    let modes = agents
        .into_iter()
        .filter(|agent| agent.name == page.thread.agent)
        .flat_map(|agent| agent.capabilities.modes);
    let heading = |name: &str, value: Option<String>| {
        format!("{} {}", paint(BOLD, name), fit(&value.unwrap_or_default(), 80))
    };
    let row = |name: &str, about: &str| {
        format!("  {:<24} {}", fit(name, 60), paint(DIM, &fit(about, width().saturating_sub(28))))
    };

    let mut mode = page.thread.mode.map(String::from);
    if let (Some(mode), Some(running)) = (&mut mode, &page.thread.running_mode) {
        *mode += &format!(" (the work in hand is still in {running})");
    }
    let mut lines = vec![heading("Mode", mode), format!("  {}", modes.collect::<Vec<_>>().join(", "))];
    lines.extend(page.thread.effort.map(|effort| heading("Effort", Some(effort))));
    lines.push(heading("Model", page.thread.model));
    lines.extend(catalog.models.iter().map(|model| row(&model.name, &model.description)));
    lines.extend((!catalog.commands.is_empty()).then(|| heading("Commands", None)));
    lines.extend(
        catalog.commands.iter().map(|command| row(&format!("/{}", command.name), &command.description)),
    );
    print(&lines)?;
    Ok(Exit::Completed)
}

/// `mode`, unless one of abide's own agents asks for a wider one than it has itself. A thread that such an
/// agent starts `inherits` its mode, since a default might be wider too.
pub async fn permitted_mode(client: &Client, mode: Option<String>, inherits: bool) -> Result<Option<Mode>> {
    let mode = mode.map(Mode::from);
    let Some(caller) = calling_thread(&client.starter.home) else { return Ok(mode) };
    let ThreadPage { page, .. } = client.call(&ApiCall::get(thread_path(&caller, "?limit=1"))).await?;
    let limit = page.thread.mode.unwrap_or(Mode::Ask);
    match mode {
        Some(mode) if !mode.is_within(&limit) => Err(Exit::Failed.because(
            format!("an agent in the mode {limit} may not grant the mode {mode}"),
            "leave it to the user",
        )),
        mode => Ok(mode.or(inherits.then_some(limit))),
    }
}
