//! The arguments of the commands that take a branch into its base, and clear up after it.

use clap::builder::NonEmptyStringValueParser as NonEmpty;

#[derive(clap::Args)]
pub struct Sync {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// Hand a conflict to the agent, without being asked
    #[arg(long, short = 'y', visible_alias = "yes")]
    pub resolve: bool,
}

#[derive(clap::Args)]
pub struct Merge {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// Make one commit of all its work
    #[arg(long)]
    pub squash: bool,
    /// The new commit's message [default: from the thread's title and its commits]
    #[arg(long, short, allow_hyphen_values = true)]
    pub message: Option<String>,
}

#[derive(clap::Args)]
pub struct Pr {
    #[arg(value_parser = NonEmpty::new())]
    pub thread: String,
    /// [default: the thread's own, or its first commit's]
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The description [default: the agent's last answer, and the commits]
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    pub body: Option<String>,
    /// Open it as a draft
    #[arg(long)]
    pub draft: bool,
    /// Give the agent its failed checks, reviews and conflicts, and push its fixes
    #[arg(long)]
    pub watch: bool,
    /// Only end the watching
    #[arg(long, conflicts_with_all = ["title", "body", "draft", "watch"])]
    pub no_watch: bool,
    /// Only show the comments that are held back, since their authors are not known to have write access
    #[arg(long, conflicts_with_all = ["title", "body", "draft", "watch", "no_watch"])]
    pub held: bool,
    /// Only send the agent this held comment
    #[arg(long, value_name = "ID", conflicts_with_all = ["title", "body", "draft", "watch", "no_watch", "held"])]
    pub send: Option<u64>,
    /// Do not ask, not even before pushing changes to CI's own files
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(clap::Args)]
pub struct Archive {
    #[arg(required = true, value_name = "THREAD", value_parser = NonEmpty::new())]
    pub threads: Vec<String>,
    /// Bring them back
    #[arg(long)]
    pub undo: bool,
    /// Remove their worktrees even if those hold unmerged work, after a last snapshot
    #[arg(long, conflicts_with = "undo")]
    pub discard: bool,
    /// Do not ask on a terminal
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(clap::Args)]
pub struct Clean {
    /// Only list them
    #[arg(long)]
    pub dry_run: bool,
    /// Only list them, as JSON
    #[arg(long)]
    pub json: bool,
    /// Do not ask on a terminal
    #[arg(long, short)]
    pub yes: bool,
}
