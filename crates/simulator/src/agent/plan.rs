//! What a scripted model does: what a briefing asks of it, and then something at random.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Session;

#[derive(Clone)]
pub enum Move {
    Say,
    /// The model asks to run this command.
    Run(String),
    StartSubagent {
        id: String,
        background: bool,
    },
    StartBackgroundShell,
    /// The model calls one of abide's tools.
    Delegate,
    /// The call of the model fails.
    Fail {
        error: &'static str,
        http_status: u16,
    },
}

pub type Plan = VecDeque<Move>;

const FAILURES: [Move; 3] = [
    Move::Fail { error: "server_error", http_status: 529 },
    Move::Fail { error: "rate_limit", http_status: 429 },
    Move::Fail { error: "unknown", http_status: 400 },
];

/// `is_at_work` says whether the subagent with an id is running.
pub fn for_turn(
    briefing: &str,
    is_at_work: impl Fn(&str) -> bool,
    rng: &mut Rng,
    session: &mut Session,
    is_calm: bool,
) -> Plan {
    let mut plan = for_briefing(briefing, is_at_work, rng);
    if !is_calm {
        for _ in 0..rng.u8(..4) {
            plan.push_back(random_move(rng, session));
        }
    }
    if !is_calm && session.delegates {
        for _ in 0..rng.u8(..4) {
            plan.insert(rng.usize(..=plan.len()), Move::Delegate);
        }
    }
    plan.push_back(Move::Say);
    plan
}

/// Like a real model, it does not always do what it is asked to.
fn for_briefing(briefing: &str, is_at_work: impl Fn(&str) -> bool, rng: &mut Rng) -> Plan {
    let mut plan = Plan::new();
    for id in names_after(briefing, "resume it by its id, ") {
        if !is_at_work(&id) && rng.u8(..4) > 0 {
            plan.push_back(Move::StartSubagent { id, background: true });
        }
    }
    for command in names_after(briefing, "Make the same call again:\n> Run ") {
        plan.push_back(Move::Run(command));
    }
    for command in names_after(briefing, "before you repeat it:\n> ") {
        if rng.bool() {
            plan.push_back(Move::Run(command));
        }
    }
    plan
}

/// The name that follows each occurrence of `phrase` in `text`.
fn names_after(text: &str, phrase: &str) -> Vec<String> {
    let name_at_start = |rest: &str| rest.chars().take_while(|c| c.is_alphanumeric() || *c == '-').collect();
    text.split(phrase).skip(1).map(name_at_start).collect()
}

fn random_move(rng: &mut Rng, session: &mut Session) -> Move {
    match rng.u8(..20) {
        0..4 => Move::Say,
        4..11 => Move::Run(session.new_name("command")),
        11..17 => Move::StartSubagent { id: session.new_name("subagent"), background: rng.bool() },
        17..19 => Move::StartBackgroundShell,
        _ => rng.choice(FAILURES).unwrap(),
    }
}

pub fn for_subagent(rng: &mut Rng, session: &mut Session) -> Plan {
    let mut plan = Plan::new();
    for _ in 0..rng.u8(..4) {
        let next = if rng.bool() { Move::Say } else { Move::Run(session.new_name("command")) };
        plan.push_back(next);
    }
    plan
}
