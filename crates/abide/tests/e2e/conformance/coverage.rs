//! Each adapter has a list of all that its agent can send, in its folder's `coverage.toml`. These tests compare
//! the lists with what the agents publish, so that a new release of one shows what is new in it.

mod acp;
mod claude;
mod codex;
mod opencode;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

/// One table of a list, such as an agent's notifications or its errors.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Section {
    #[serde(default)]
    handled: Vec<String>,
    /// The names that the adapter passes over on purpose, each with the reason.
    #[serde(default)]
    passed_over: BTreeMap<String, String>,
}

impl Section {
    #[track_caller]
    fn read(list: &str, name: &str) -> Self {
        let mut sections: BTreeMap<String, Section> = toml::from_str(list).unwrap();
        sections.remove(name).expect("the list has no such table")
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.handled.iter().chain(self.passed_over.keys())
    }

    /// Checks that the section names each of the `published` names once, and no other.
    #[track_caller]
    fn assert_covers(&self, published: &BTreeSet<String>) {
        assert!(!published.is_empty(), "no name was found in what the agent publishes");
        let listed: BTreeSet<String> = self.names().cloned().collect();
        assert_eq!(listed.len(), self.names().count(), "a name is listed twice");
        let new: Vec<_> = published.difference(&listed).collect();
        assert!(new.is_empty(), "handle these, or pass them over with a reason: {new:?}");
        let gone: Vec<_> = listed.difference(published).collect();
        assert!(gone.is_empty(), "the agent no longer has these: {gone:?}");
        for (name, reason) in &self.passed_over {
            assert!(!reason.trim().is_empty(), "{name} is passed over with no reason");
        }
    }
}
