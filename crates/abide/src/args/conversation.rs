//! The options of the commands that talk with an agent.

use std::path::PathBuf;
use std::time::Duration;

use abide_core::model::Mode;
use clap::Subcommand;
use clap::builder::NonEmptyStringValueParser as NonEmpty;

use super::limits::Limits;

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub message: Message,
    #[command(flatten)]
    pub start: StartOptions,
}

#[derive(clap::Args)]
pub struct Chat {
    /// The thread to go on with [default: a new one]
    #[arg(value_parser = NonEmpty::new(), conflicts_with = "StartOptions")]
    pub thread: Option<String>,
    /// Attach a file to the first message; an image is shown to the model
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub start: StartOptions,
}

// The options that only a new thread takes.
#[derive(clap::Args, Default)]
pub struct StartOptions {
    /// A name to use in place of its id
    #[arg(long, value_parser = NonEmpty::new())]
    pub name: Option<String>,
    /// The agent: claude, codex, opencode, gemini, demo, or one from the configuration [default: the first installed]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// The directory to work in. MACHINE:PATH names one on another machine [default: this one]
    #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
    /// Work in a git worktree and on a branch of its own
    #[arg(long)]
    pub worktree: bool,
    /// Start that worktree from this branch or commit [default: what is checked out]
    #[arg(long, value_name = "REF", value_parser = NonEmpty::new())]
    pub base: Option<String>,
    /// The name of its new branch [default: abide/ID]
    #[arg(long, value_name = "NAME", value_parser = NonEmpty::new())]
    pub branch: Option<String>,
    /// Trust the directory's own hooks, plugins and MCP servers, without being asked
    #[arg(long)]
    pub trust: bool,
    /// Work on this machine, in a checkout that is sent there [default: the project's, or local]
    #[arg(long, value_name = "MACHINE", value_parser = NonEmpty::new())]
    pub on: Option<String>,
    /// Send the files of the project's `copy` to that machine, without being asked
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(clap::Args)]
pub struct Message {
    /// Read from stdin if left out
    #[arg(allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Attach a file, or with `-` what is piped in; an image is shown to the model
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
    #[command(flatten)]
    pub settings: Settings,
    #[command(flatten)]
    pub limits: Limits,
    /// Repeating the command with the same key sends nothing twice
    #[arg(long, value_parser = NonEmpty::new())]
    pub key: Option<String>,
    /// Print the thread's id and return
    #[arg(long, short)]
    pub detach: bool,
    #[command(flatten)]
    pub waiting: Waiting,
}

#[derive(clap::Args, Default)]
pub struct Settings {
    /// The model, by the agent's name for it
    #[arg(long)]
    pub model: Option<String>,
    /// How hard the model thinks, by the agent's name for it, such as low or high
    #[arg(long)]
    pub effort: Option<String>,
    /// What may happen unasked: ask, edits, plan, full, or one of the agent's own
    #[arg(long)]
    pub mode: Option<Mode>,
}

#[derive(clap::Args)]
pub struct Waiting {
    /// Give up waiting after this long; the work goes on
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Print the thread as JSON at the end, and nothing else
    #[arg(long)]
    pub json: bool,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "expected a number of seconds";
    let seconds: f64 = text.parse().map_err(|_| EXPECTED)?;
    Duration::try_from_secs_f64(seconds).map_err(|_| EXPECTED)
}

#[derive(clap::Args)]
pub struct Show {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Show everything, unfolded
    #[arg(long)]
    pub all: bool,
    /// Go on showing it while it works
    #[arg(long, short)]
    pub follow: bool,
}

#[derive(clap::Args)]
pub struct Answer {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// `allow`, `deny`, or a text for each question. A text denies an approval, and tells the model why
    #[arg(required = true, value_name = "allow|deny|TEXT")]
    pub words: Vec<String>,
    /// The request, as `abide show` names it. A terminal asks if it is left out
    #[arg(long, value_name = "ID")]
    pub request: Option<String>,
    /// With `allow`: allow the same from now on
    #[arg(long, value_name = "WHERE", value_parser = ["thread", "project"])]
    pub always: Option<String>,
    /// With `deny`: tell the model why
    #[arg(long, allow_hyphen_values = true)]
    pub reason: Option<String>,
}

#[derive(Subcommand)]
pub enum QueueEdit {
    /// Replace a message's text
    Edit {
        message: u64,
        /// Read from stdin if left out
        #[arg(allow_hyphen_values = true)]
        prompt: Option<String>,
    },
    /// Move a message; position 1 is sent next
    Move {
        message: u64,
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        position: u32,
    },
    /// Send a message next, in place of a turn that has failed or waits to be tried again
    Send { message: u64 },
    /// Take a message out
    #[command(alias = "rm")]
    Remove { message: u64 },
}
