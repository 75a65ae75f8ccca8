//! What OpenCode's own terminal would show beside the conversation.

use abide_core::agent::Observation;
use abide_core::model::Level;
use serde_json::Value;

use crate::adapter::Output;
use crate::json::Lenient;

/// Plugins and MCP servers speak to the user in toasts.
pub(super) fn report_toast(toast: &Value, out: &mut Output) {
    let level = match toast["variant"].text() {
        "error" => Level::Error,
        "warning" => Level::Warning,
        _ => Level::Info,
    };
    let message = toast["message"].text();
    let text = match toast["title"].as_str() {
        Some(title) => format!("{title}: {message}"),
        None => message.into(),
    };
    out.observe(Observation::Notice(level, text));
}

pub(super) fn report_sign_in_page(page: &Value, out: &mut Output) {
    let server = page["mcpName"].text();
    out.warn(format!("To sign in to the MCP server {server}, open {}", page["url"].text()));
}

pub(super) fn report_new_version(release: &Value, out: &mut Output) {
    let text = format!("OpenCode {} is available.", release["version"].text());
    out.observe(Observation::Notice(Level::Info, text));
}

pub(super) fn report_failed_servers(servers: &Value, out: &mut Output) {
    for (name, server) in servers.fields() {
        match server["status"].text() {
            "failed" => out.warn(format!("The MCP server {name} failed to start.")),
            "needs_auth" => {
                out.warn(format!(
                    "The MCP server {name} needs you to sign in. Run `opencode mcp auth {name}`."
                ));
            }
            "needs_client_registration" => {
                out.warn(format!("The MCP server {name} needs a client id in OpenCode's configuration."));
            }
            _ => {}
        }
    }
}

pub(super) fn report_file_from_model(file: &Value, out: &mut Output) {
    let name = file["filename"].as_str().unwrap_or("a file");
    let text = format!("The model sent {name} ({}), which abide cannot show.", file["mime"].text());
    out.observe(Observation::Notice(Level::Info, text));
}
