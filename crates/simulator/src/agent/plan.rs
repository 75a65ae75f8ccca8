//! What a scripted model does: what a briefing asks of it, and then something at random.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Session;

#[derive(Clone)]
pub enum Move {
    Say,
    Run(String),
    Start {
        subagent: String,
        background: bool,
    },
    Shell,
    /// Calls one of abide's tools.
    DelegationCall,
    Fail(&'static str, u16),
}

pub type Plan = VecDeque<Move>;

/// The names that follow `phrase` in `text`. Each ends in a hyphen, so that none is the start of another.
fn words_after<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = String> + 'a {
    let name = |rest: &str| rest.split(|c: char| !c.is_alphanumeric() && c != '-').next().unwrap().to_owned();
    text.split(phrase).skip(1).map(name)
}

pub fn for_turn(
    briefing: &str,
    is_at_work: impl Fn(&String) -> bool,
    rng: &mut Rng,
    session: &mut Session,
    is_calm: bool,
) -> Plan {
    let mut plan = Plan::new();
    let cut_off =
        words_after(briefing, "resume it by its id, ").filter(|id| !is_at_work(id) && rng.u8(..4) > 0);
    plan.extend(cut_off.map(|subagent| Move::Start { subagent, background: true }));
    plan.extend(words_after(briefing, "Make the same call again:\n> Run ").map(Move::Run));
    plan.extend(words_after(briefing, "before you repeat it:\n> ").filter(|_| rng.bool()).map(Move::Run));
    for _ in 0..if is_calm { 0 } else { rng.u8(..4) } {
        plan.push_back(match rng.u8(..20) {
            0..4 => Move::Say,
            4..11 => Move::Run(session.new_name("command")),
            11..17 => Move::Start { subagent: session.new_name("subagent"), background: rng.bool() },
            17..19 => Move::Shell,
            _ => rng
                .choice([
                    Move::Fail("server_error", 529),
                    Move::Fail("rate_limit", 429),
                    Move::Fail("unknown", 400),
                ])
                .unwrap(),
        });
    }
    for _ in 0..if is_calm || !session.delegates { 0 } else { rng.u8(..4) } {
        plan.insert(rng.usize(..=plan.len()), Move::DelegationCall);
    }
    plan.push_back(Move::Say);
    plan
}

pub fn for_subagent(rng: &mut Rng, session: &mut Session) -> Plan {
    (0..rng.u8(..4))
        .map(|_| if rng.bool() { Move::Say } else { Move::Run(session.new_name("command")) })
        .collect()
}
