//! The arguments of `list`.

use std::path::PathBuf;

#[derive(clap::Args)]
pub struct List {
    /// Only those in this state
    #[arg(long, value_parser = ["working", "waiting", "paused", "failed", "idle", "unreachable"])]
    pub state: Option<String>,
    /// Only those of this agent
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// Only those in or under this directory, with their worktrees. MACHINE:PATH names one on another machine
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
    /// List the archived ones instead
    #[arg(long)]
    pub archived: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
