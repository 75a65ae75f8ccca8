//! Getting a browser into the web app: `abide` alone, `pair` and `devices`.

use std::io;
use std::process::{Command, Stdio};

use abide_api::client::{ApiCall, Method, escape};
use abide_api::{DeviceInfo, Home, Pairing};

use super::calling_agent::forbid_to_agents;
use super::host;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::local_time;
use crate::terminal::style::{BOLD, DIM, paint};
use crate::terminal::text::{fit, pad};
use crate::terminal::{print, print_json, qr_code};

pub async fn open_web_app(client: &Client) -> Result {
    let status = host::start_and_release(client, None).await?;
    let pairing = create_pairing(client).await?;
    print(&host::status_lines(&status))?;
    print(&[format!("Sign in, once: {}", paint(BOLD, &pairing.link))])?;
    open_in_browser(client.home(), &pairing.link)?;
    Ok(Exit::Completed)
}

pub async fn pair(client: &Client) -> Result {
    let pairing = create_pairing(client).await?;
    let mut lines = Vec::new();
    match &pairing.public_link {
        Some(public_link) => {
            lines.extend(qr_code::draw(&pairing.qr));
            lines.push(paint(BOLD, public_link));
        }
        None => lines.push(paint(BOLD, &pairing.link)),
    }
    let expiry = local_time(pairing.expires_at);
    lines
        .push(format!("It signs in one browser, until {expiry}. That browser can then run commands as you."));
    if pairing.public_link.is_none() {
        lines.push(paint(
            DIM,
            "It works on this machine alone. For a phone, set `public_url` in config.toml.",
        ));
    }
    print(&lines)?;
    Ok(Exit::Completed)
}

pub async fn devices(client: &Client, revoke: Option<String>, json: bool) -> Result {
    let call = match revoke {
        Some(id) => ApiCall::new(Method::DELETE, format!("/api/devices/{}", escape(&id)), &()),
        None => ApiCall::get("/api/devices"),
    };
    let devices: Vec<DeviceInfo> = client.call(&call).await?;
    if json {
        print_json(&devices)?;
    } else if devices.is_empty() {
        eprintln!("No browser is signed in. `abide pair` gives a link.");
    } else {
        let lines: Vec<String> = devices.iter().map(device_line).collect();
        print(&lines)?;
    }
    Ok(Exit::Completed)
}

async fn create_pairing(client: &Client) -> Result<Pairing> {
    forbid_to_agents(client.home(), "sign a browser in")?;
    client.call(&ApiCall::post("/api/pairings", &())).await
}

/// Does nothing on a machine that has no browser to open.
fn open_in_browser(home: &Home, link: &str) -> io::Result<()> {
    let chosen_browser = std::env::var("BROWSER").ok();
    let Some(program) = chosen_browser.as_deref().or(abide_sys::opener()) else { return Ok(()) };

    // Every user of the machine can read a command line, so the link goes by way of a private file.
    let page = home.dir.join("open.html");
    let redirect = format!(r#"<!doctype html><meta http-equiv="refresh" content="0;url={link}">"#);
    abide_sys::write_private(&page, &redirect)?;

    let mut browser = Command::new(program);
    abide_sys::detach(&mut browser);
    browser.arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if let Err(error) = browser.spawn() {
        eprintln!("No browser could be opened ({error}). Open the link yourself.");
    }
    Ok(())
}

fn device_line(device: &DeviceInfo) -> String {
    let name = pad(&fit(&device.name, 32), 32);
    let since = paint(DIM, &format!("since {}", local_time(device.paired_at)));
    format!("{}  {name}  {since}", device.id)
}
