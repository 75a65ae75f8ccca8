//! The arguments of `usage`.

#[derive(clap::Args)]
pub struct Usage {
    /// What each row stands for
    #[arg(long, default_value = "day", value_parser = ["thread", "project", "agent", "day"])]
    pub by: String,
    /// Count only from then: today, yesterday, a date such as 2027-01-31, or a length such as 12h or 7d
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
