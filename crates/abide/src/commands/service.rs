//! `service install` and `service uninstall`.

use std::fs;

use abide_host::{Options, Start};

use super::host::{describe, shut_down, start};
use crate::args::ServiceCommand;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::service::Service;
use crate::terminal::print;

pub async fn run(client: &Client, command: ServiceCommand) -> Result {
    let home = &client.starter.home;
    home.create()?;
    let service = Service::of(home);
    match command {
        ServiceCommand::Install { print: true } => print!("{}", service.text(&client.starter.program)),
        ServiceCommand::Install { .. } => install(client, &service).await?,
        ServiceCommand::Uninstall if !service.is_installed() => {
            eprintln!("No service is installed for this home.")
        }
        ServiceCommand::Uninstall => {
            let was_running = shut_down(client, false).await?;
            if let Err(error) = service.disable() {
                eprintln!("{error}");
            }
            fs::remove_file(&service.file)?;
            // Agents at work need a host.
            if was_running {
                client.starter.connect_or_start(&Options { start: Start::Revive, port: None }).await?;
            }
            print(&[format!("Removed {}.", service.file.display())])?;
        }
    }
    Ok(Exit::Completed)
}

async fn install(client: &Client, service: &Service) -> Result<()> {
    let file = service.file.display();
    if service.file.exists() && !service.is_installed() {
        return Err(Exit::Failed.because(
            format!("{file} is there already, and is not for this home"),
            "uninstall that service first",
        ));
    }
    fs::create_dir_all(service.file.parent().unwrap_or(&service.file))?;
    fs::write(&service.file, service.text(&client.starter.program))?;
    service.enable().map_err(|error| {
        Exit::Failed.because(
            format!("{file} is written, but {error}"),
            "run this again from a login session, or `abide service uninstall`",
        )
    })?;
    if let Err(error) = service.linger() {
        eprintln!(
            "The host will end when you log out, since {error}. To mend that, run `sudo loginctl enable-linger $USER`."
        );
    }
    shut_down(client, false).await?;
    print(&[vec![format!("Installed {file}.")], describe(&start(client, None).await?)].concat())?;
    Ok(())
}
