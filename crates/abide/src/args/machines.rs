//! The options of `move`.

use clap::builder::NonEmptyStringValueParser as NonEmpty;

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
