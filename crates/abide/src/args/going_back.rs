//! The options of `diff`, `rewind` and `fork`.

use clap::builder::NonEmptyStringValueParser as NonEmpty;

use super::conversation::Message;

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
