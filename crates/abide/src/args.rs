//! The command line. The doc comments on commands and options are their help texts.

mod branch;
mod help;
mod list;
pub mod mistyped;
mod threads;
mod usage;

use std::path::PathBuf;
use std::time::Duration;

use abide_core::model::Mode;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use clap::{Parser, Subcommand};

pub use self::branch::{Archive, Clean, Merge, Pr, Sync};
pub use self::list::List;
pub use self::usage::Usage;
use crate::launch::StartReason;

/// A host for conversations with coding agents. Whatever restarts, the work goes on.
///
/// With no command, it opens the web app. THREAD is a thread's name, the start of its id, or `last`.
/// Exit status of run, send and wait: 0 completed, 1 failed or stopped, 2 wrong usage, 3 needs you, 4 timed out.
#[derive(Parser)]
#[command(name = "abide", version, max_term_width = 100)]
pub struct Args {
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Talk with an agent in this terminal, in a new thread or an existing one
    Chat(Chat),
    /// Watch all threads live, and open, answer, stop or archive them
    Top,
    /// Start a thread and follow it
    Run(Run),
    /// Send a message to a thread and follow it
    Send {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        #[command(flatten)]
        message: Message,
        /// Put it into the running turn, instead of the queue
        #[arg(long)]
        steer: bool,
    },
    /// Wait until threads have nothing left to do, or need you
    Wait {
        #[arg(required = true, value_name = "THREAD", value_parser = NonEmpty::new())]
        threads: Vec<String>,
        /// Wait only for the first of them
        #[arg(long)]
        any: bool,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// List threads, those that need you first
    #[command(alias = "ls")]
    List(List),
    /// Show a thread's newest responses, folded
    Show(Show),
    /// Answer an approval or a question
    Answer(Answer),
    /// Stop a thread's work, or a part of it
    Stop {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// Only the turn: background subagents and commands go on
        #[arg(long, conflicts_with = "subagent")]
        turn: bool,
        /// Only this subagent or background command
        #[arg(long, value_name = "ID")]
        subagent: Option<String>,
    },
    /// Continue a paused or failed thread
    Continue {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// Hand it to another agent, which goes on from a recap of the transcript
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[command(flatten)]
        settings: Settings,
        /// Do not ask before ending the old agent's background work
        #[arg(long, short)]
        yes: bool,
    },
    /// Show or edit the messages that wait for their turn
    Queue {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        #[command(subcommand)]
        edit: Option<QueueEdit>,
    },
    /// Change a thread's name, model, effort or mode, or show what it can have
    Set {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// A name to use in place of its id. An empty one takes its name away
        #[arg(long)]
        name: Option<String>,
        /// The place to which its directory has moved
        #[arg(long, value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
        dir: Option<PathBuf>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Find words in every thread, tool output included
    Search {
        /// All must occur. Those in double quotes must follow each other
        #[arg(required = true, value_name = "TEXT")]
        words: Vec<String>,
        #[arg(long, default_value_t = 50, value_name = "HITS")]
        limit: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the conversations in Claude Code, Codex and OpenCode, or import them
    Import {
        /// A conversation's id, or enough of its start
        #[arg(value_parser = NonEmpty::new(), conflicts_with = "all")]
        id: Option<String>,
        /// Import all that is new
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Go on with a thread in its agent's own terminal, and import the new turns on exit
    Open {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// Do not ask before ending its background commands
        #[arg(long, short)]
        yes: bool,
    },
    /// Print a thread's directory
    Path {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
    },
    /// Run a command in a thread's directory, with its environment
    Exec {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// A program and its arguments, after `--`
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// Attach to a thread's terminal, and start one if it has none. Ctrl-] detaches
    Shell {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// End the terminal, and all that runs in it
        #[arg(long)]
        end: bool,
    },
    /// Print the host's log, or what a thread's agent has printed on stderr
    Logs {
        #[arg(value_parser = NonEmpty::new())]
        thread: Option<String>,
        /// Go on printing what is added
        #[arg(long, short)]
        follow: bool,
    },
    /// Show what a thread has changed
    Diff(Diff),
    /// Commit the changes in a thread's directory
    Commit {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        #[arg(long, short, allow_hyphen_values = true)]
        message: String,
        /// From the top of the repository [default: all]
        paths: Vec<String>,
    },
    /// Take a thread back to just before a response: the files, and what the model remembers
    Rewind(Rewind),
    /// Start a thread from the end of another's response, in a worktree of its own
    Fork(Fork),
    /// Move a thread to another machine, also while it works
    Move(Move),
    /// List the machines, with their agents and their threads
    Machines {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Sum up tokens and cost
    Usage(Usage),
    /// Print a whole thread as Markdown
    Export {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// Print JSON instead
        #[arg(long)]
        json: bool,
    },
    /// Delete a thread and its subagents for good
    Delete {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        /// Do not ask on a terminal
        #[arg(long, short)]
        yes: bool,
    },
    /// Write all threads to one file, also while they work
    Backup { file: PathBuf },
    /// Replace all threads with those of a backup, and keep the old ones aside
    Restore { file: PathBuf },
    /// Run the host as a service of systemd or launchd
    #[command(subcommand)]
    Service(ServiceCommand),
    /// Give a thread another title
    Rename {
        #[arg(value_parser = NonEmpty::new())]
        thread: String,
        title: String,
    },
    /// Stop threads and put them away, with their subagents
    Archive(Archive),
    /// List the threads whose worktrees are merged or long idle, and archive them
    Clean(Clean),
    /// Merge the base's new commits into a thread's branch
    Sync(Sync),
    /// Merge a thread's branch into its base, in your own repository
    Merge(Merge),
    /// Push a thread's branch, and open or find its pull request
    Pr(Pr),
    /// Show a one-time link and QR code that sign a browser or a phone in
    Pair,
    /// List the browsers that are signed in, or sign one out
    Devices {
        /// Sign this one out
        #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
        revoke: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start, stop or look at the host
    #[command(subcommand)]
    Host(HostCommand),
    /// Verify the journal, and rebuild every view to compare
    Check,
    /// Check the set-up: home, configuration, host and agents
    Doctor,
    /// Kill processes at random in a scratch home, and count what was lost or repeated
    Drill(Drill),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    AcpBridge {
        scratch: PathBuf,
        program: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    #[command(hide = true)]
    OpencodeGate {
        socket: PathBuf,
        #[arg(allow_hyphen_values = true)]
        command: String,
    },
    #[command(hide = true)]
    OpencodeBridge {
        scratch: PathBuf,
        program: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// The MCP server with which a thread's agent delegates. abide gives it to each agent itself
    #[command(hide = true)]
    Mcp(Mcp),
    /// What a host runs on another machine
    #[command(hide = true)]
    Machine { host: String },
    #[command(hide = true)]
    DemoAgent(ScriptedAgent),
    #[command(hide = true)]
    DrillAgent(ScriptedAgent),
    #[command(hide = true)]
    DrillInside(Drill),
}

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
pub struct Move {
    #[arg(value_parser = NonEmpty::new(), required_unless_present = "all")]
    pub thread: Option<String>,
    /// Move every thread that is at work here
    #[arg(long, conflicts_with_all = ["thread", "abandon"])]
    pub all: bool,
    /// The machine, as config.toml names it. `local` is this one
    #[arg(long, value_name = "MACHINE", value_parser = NonEmpty::new())]
    pub to: String,
    /// Give up the machine that it is on, which does not answer, and go on from what has come home
    #[arg(long)]
    pub abandon: bool,
    /// Do not ask before sending the files of `copy`, or before going to another account
    #[arg(long, short)]
    pub yes: bool,
    /// Repeating the command with the same key moves nothing twice
    #[arg(long, value_parser = NonEmpty::new(), conflicts_with = "all")]
    pub key: Option<String>,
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

#[derive(clap::Args)]
pub struct Drill {
    /// How many times to kill; about five a second
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub kills: u32,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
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

#[derive(clap::Args)]
pub struct Diff {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// Only one response: the newest, or the one with this number in `abide show`
    #[arg(long, value_name = "NUMBER", group = "span")]
    pub response: Option<Option<u32>>,
    /// What leads from the files of this other thread of the project to its own
    #[arg(long, value_name = "THREAD", group = "span", value_parser = NonEmpty::new())]
    pub against: Option<String>,
    /// All that its branch has changed, committed or not
    #[arg(long, group = "span")]
    pub branch: bool,
    /// All that is not committed
    #[arg(long, group = "span")]
    pub uncommitted: bool,
    /// Only the files, with their counts of lines
    #[arg(long)]
    pub stat: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
pub struct Rewind {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// The response's number, as `abide show` prints it [default: the last]
    #[arg(long, value_name = "N")]
    pub to: Option<u32>,
    /// Take the last rewind back
    #[arg(long, conflicts_with_all = ["to", "half"])]
    pub undo: bool,
    /// Only the files: the model remembers everything
    #[arg(long, group = "half")]
    pub files: bool,
    /// Only the conversation: no file changes
    #[arg(long, group = "half")]
    pub conversation: bool,
    /// Only show what it would do
    #[arg(long)]
    pub dry_run: bool,
    /// Also take out changes that may be yours or another thread's; --undo brings them back
    #[arg(long)]
    pub force: bool,
    /// Do not ask on a terminal
    #[arg(long, short)]
    pub yes: bool,
    /// Repeating the command with the same key rewinds nothing twice
    #[arg(long, value_parser = NonEmpty::new())]
    pub key: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
#[command(mut_arg("prompt", |prompt| prompt.help("The fork's first message, or `-` for stdin. Without one it is idle")))]
pub struct Fork {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    #[command(flatten)]
    pub message: Message,
    /// The response's number, as `abide show` prints it [default: the last that has finished]
    #[arg(long, value_name = "N")]
    pub at: Option<u32>,
    /// Another agent, which starts from a recap of the transcript
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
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
