//! Getting a browser into the web app: `abide` alone, `pair` and `devices`.

use std::process::{Command, Stdio};

use abide_api::{DeviceInfo, Pairing};
use abide_sys as sys;
use anstyle::{AnsiColor, Style};
use hyper::Method;

use super::answer::is_run_by_agent;
use crate::client::{ApiCall, Client, escape};
use crate::failure::{Exit, Result};
use crate::terminal::print;
use crate::terminal::style::{BOLD, DIM, paint};
use crate::terminal::text::{clock, fit, pad};

/// The light border that a scanner needs around a code.
const QUIET_ZONE: usize = 2;

async fn invite(client: &Client) -> Result<Pairing> {
    if is_run_by_agent(&client.starter.home) {
        return Err(Exit::Failed.because("an agent may not sign a browser in", "leave it to the user"));
    }
    client.call(&ApiCall::post("/api/pairings".into(), &())).await
}

pub async fn open(client: &Client) -> Result {
    let (status, Pairing { link, .. }) = (super::host::start(client, None).await?, invite(client).await?);
    print(&super::host::describe(&status))?;
    print(&[format!("Sign in, once: {}", paint(BOLD, &link))])?;
    if let Some(opener) = std::env::var("BROWSER").ok().or(sys::opener().map(Into::into)) {
        // Every user of the machine can read a command line, so the link goes by way of a private file.
        let page = client.starter.home.dir.join("open.html");
        abide_sys::write_private(
            &page,
            &format!(r#"<!doctype html><meta http-equiv="refresh" content="0;url={link}">"#),
        )?;
        let mut browser = Command::new(opener);
        sys::detach(&mut browser).arg(page).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        if let Err(error) = browser.spawn() {
            eprintln!("No browser could be opened ({error}). Open the link yourself.");
        }
    }
    Ok(Exit::Completed)
}

pub async fn show(client: &Client) -> Result {
    let Pairing { link, public_link, qr, expires_at } = invite(client).await?;
    let mut lines = match &public_link {
        Some(public) => [draw(&qr), vec![paint(BOLD, public)]].concat(),
        None => vec![paint(BOLD, &link)],
    };
    lines.push(format!(
        "It signs in one browser, until {}. That browser can then run commands as you.",
        clock(expires_at)
    ));
    lines.extend(public_link.is_none().then(|| {
        paint(DIM, "It works on this machine alone. For a phone, set `public_url` in config.toml.")
    }));
    print(&lines)?;
    Ok(Exit::Completed)
}

/// Two rows of the code to a line, light on dark whatever the terminal's own colours are.
fn draw(qr: &[String]) -> Vec<String> {
    let style =
        Style::new().fg_color(Some(AnsiColor::BrightWhite.into())).bg_color(Some(AnsiColor::Black.into()));
    let is_dark = |x: usize, y: usize| {
        qr.get(y.wrapping_sub(QUIET_ZONE)).and_then(|row| row.as_bytes().get(x.wrapping_sub(QUIET_ZONE)))
            == Some(&b'1')
    };
    let cell = |x, y| ['█', '▀', '▄', ' '][2 * usize::from(is_dark(x, y)) + usize::from(is_dark(x, y + 1))];
    let side = 0..qr.len() + 2 * QUIET_ZONE;
    side.clone()
        .step_by(2)
        .map(|y| paint(style, &side.clone().map(|x| cell(x, y)).collect::<String>()))
        .collect()
}

pub async fn devices(client: &Client, revoke: Option<String>, json: bool) -> Result {
    let call = match revoke {
        Some(id) => ApiCall::new(Method::DELETE, format!("/api/devices/{}", escape(&id)), &()),
        None => ApiCall::get("/api/devices".into()),
    };
    let devices: Vec<DeviceInfo> = client.call(&call).await?;
    let row = |device: &DeviceInfo| {
        format!(
            "{}  {}  {}",
            device.id,
            pad(&fit(&device.name, 32), 32),
            paint(DIM, &format!("since {}", clock(device.paired_at)))
        )
    };
    if json {
        super::print_json(&devices)?;
    } else if devices.is_empty() {
        eprintln!("No browser is signed in. `abide pair` gives a link.");
    } else {
        print(&devices.iter().map(row).collect::<Vec<_>>())?;
    }
    Ok(Exit::Completed)
}
