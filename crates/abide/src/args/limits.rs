//! The options that bound a thread's work.

use abide_core::model::LimitChoices;

#[derive(clap::Args, Clone, Copy)]
pub struct Limits {
    /// Pause it this long after your last message, such as 45m or 2h. 0 takes a limit away
    #[arg(long, value_name = "DURATION", value_parser = abide_host::parse_duration)]
    pub deadline: Option<u64>,
    /// Pause it once it and its subagents have cost this much in all
    #[arg(long, value_name = "USD", value_parser = parse_dollars)]
    pub budget: Option<f64>,
    /// Pause it once they have used this many tokens in all, cached ones included
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
}

impl From<Limits> for LimitChoices {
    fn from(Limits { deadline, budget, max_tokens }: Limits) -> Self {
        Self { deadline_seconds: deadline, budget_usd: budget, max_tokens }
    }
}

fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    let dollars = text.parse().ok().filter(|dollars| (0.0..f64::INFINITY).contains(dollars));
    dollars.ok_or("expected a number of dollars, such as 2.50")
}
