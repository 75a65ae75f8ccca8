//! Tells a conflict on Gitea from a check for one that is still going on. Its API says "not mergeable" for both.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Gitea checks again after each push to either branch, which usually takes it a second or two.
const TIME_FOR_A_CHECK: Duration = Duration::from_secs(5);

/// The pull requests that were not mergeable when last seen, by their numbers.
#[derive(Default)]
pub struct Conflicts(Mutex<HashMap<u64, Unmergeable>>);

struct Unmergeable {
    tips: Tips,
    since: Instant,
}

/// The commits of a pull request's two branches.
#[derive(Clone, PartialEq)]
pub struct Tips {
    pub head: String,
    pub base: String,
}

impl Conflicts {
    /// Notes that a pull request is not mergeable. Returns whether these commits have been so for too long for a
    /// check to be the reason.
    pub fn note_unmergeable(&self, number: u64, tips: Tips, now: Instant) -> bool {
        let mut unmergeable = self.0.lock().unwrap();
        match unmergeable.get(&number) {
            Some(earlier) if earlier.tips == tips => now - earlier.since >= TIME_FOR_A_CHECK,
            _ => {
                unmergeable.insert(number, Unmergeable { tips, since: now });
                false
            }
        }
    }

    pub fn forget(&self, number: u64) {
        self.0.lock().unwrap().remove(&number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_is_believed_once_it_has_lasted_on_the_same_commits() {
        let conflicts = Conflicts::default();
        let start = Instant::now();
        let is_conflict = |base: &str, seconds| {
            let tips = Tips { head: "head".into(), base: base.into() };
            conflicts.note_unmergeable(1, tips, start + Duration::from_secs(seconds))
        };
        assert!(!is_conflict("old", 0));
        assert!(!is_conflict("old", 4));
        assert!(is_conflict("old", 5));
        assert!(!is_conflict("new", 6));
        conflicts.forget(1);
        assert!(!is_conflict("new", 60));
    }
}
