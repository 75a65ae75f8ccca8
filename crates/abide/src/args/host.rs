//! The options of the commands that run and try the host.

use clap::Subcommand;

use crate::launch::StartReason;

#[derive(Subcommand)]
pub enum HostCommand {
    /// Start the host in the background, and let all paused work go on
    Start(Port),
    /// Pause every agent's work until the next start, and stop the host
    Stop,
    /// Replace the host; no agent notices
    Restart(Port),
    /// Run the host in the foreground; Ctrl-C stops it as `stop` does
    Serve(Port),
    /// Show the host, and what it did when it started. Starts none
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// What the service runs
    #[command(hide = true)]
    Service,
    /// What a keeper runs after a crash
    #[command(hide = true)]
    Revive,
    /// The process that the other commands start
    #[command(hide = true)]
    Daemon {
        start: StartReason,
        #[command(flatten)]
        port: Port,
    },
}

#[derive(clap::Args)]
pub struct Port {
    /// Listen on this port from now on
    #[arg(long)]
    pub port: Option<u16>,
}

#[derive(Subcommand)]
pub enum ServiceCommand {
    /// Start the host at boot, and keep it running after you log out
    Install {
        /// Only print the unit
        #[arg(long)]
        print: bool,
    },
    /// Remove the service. The host goes on as an ordinary one
    Uninstall,
}

#[derive(clap::Args)]
pub struct Drill {
    /// How many times to kill; about five a second
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub kills: u32,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
