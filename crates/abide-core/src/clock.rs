//! A roster's clock: how long its subagents have worked.

use crate::stored::{Run, Subagent, Time};

/// A span of time in which work went on. It is empty if it ends before it begins.
struct Stretch {
    from: Time,
    to: Time,
}

/// The time covered by the subagents' latest runs, which counts overlaps once and gaps never. It is `None`
/// while any of them has settled at an unknown time.
pub fn clock_ms(subagents: &[Subagent], now: Time) -> Option<u64> {
    let mut stretches = Vec::new();
    for subagent in subagents {
        let run = subagent.latest();
        let end = if subagent.is_at_work() { now } else { run.stopped_at? };
        stretches.extend(stretches_between_outages(run, end));
    }
    Some(covered_ms(stretches))
}

impl Run {
    pub fn worked_ms(&self, end: Time) -> u64 {
        covered_ms(stretches_between_outages(self, end))
    }
}

fn stretches_between_outages(run: &Run, end: Time) -> Vec<Stretch> {
    let mut outages = run.outages.clone();
    outages.sort();
    let mut stretches = Vec::new();
    let mut from = run.started_at;
    for (outage_began, outage_ended) in outages {
        stretches.push(Stretch { from, to: outage_began.min(end) });
        from = from.max(outage_ended);
    }
    stretches.push(Stretch { from, to: end });
    stretches
}

fn covered_ms(mut stretches: Vec<Stretch>) -> u64 {
    stretches.sort_by_key(|stretch| (stretch.from, stretch.to));
    let mut total_ms = 0;
    let mut counted_until = Time(i64::MIN);
    for stretch in stretches {
        let uncounted_from = stretch.from.max(counted_until);
        total_ms += stretch.to.since(uncounted_from);
        counted_until = counted_until.max(stretch.to);
    }
    total_ms
}
