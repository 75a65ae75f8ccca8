//! The options of the commands that only abide itself runs.

use std::path::PathBuf;

use abide_core::model::Mode;

#[derive(clap::Args)]
pub struct Mcp {
    #[arg(long)]
    pub socket: PathBuf,
    #[arg(long)]
    pub token_file: PathBuf,
    /// Those that are installed
    #[arg(long, value_delimiter = ',')]
    pub agents: Vec<String>,
}

#[derive(clap::Args)]
pub struct ScriptedAgent {
    #[arg(long)]
    pub mode: Mode,
    #[arg(long)]
    pub session: String,
}
