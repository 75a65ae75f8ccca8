//! The user's permission profiles: the tables under `[permissions]` in Codex's configuration.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::config::merge;
use crate::Surroundings;
use crate::json::Lenient;

/// Whether a profile lets Codex write to a path and to what is under it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct PathRule {
    path: PathBuf,
    may_write: bool,
}

/// A profile with all that it extends folded into it.
struct Flattened {
    tables: Value,
    /// The one of Codex's own profiles that it starts from. Their names start with a colon.
    base: Option<String>,
}

fn flatten(profiles: &Value, name: &str) -> Flattened {
    let count = profiles.as_object().map_or(0, Map::len);
    let lineage =
        std::iter::successors(profiles.get(name), |profile| profiles.get(profile["extends"].text()));
    // The count ends a circle of profiles, which Codex then refuses.
    let lineage: Vec<&Value> = lineage.take(count).collect();

    let mut tables = json!({});
    for profile in lineage.iter().rev() {
        for part in ["filesystem", "workspace_roots"].into_iter().filter(|part| profile[part].is_object()) {
            merge(&mut tables[part], profile[part].clone());
        }
    }
    let base = lineage.last().map_or(name, |oldest| oldest["extends"].text());
    Flattened { tables, base: base.starts_with(':').then(|| base.to_owned()) }
}

/// The profile `name`, changed so that it may only read what it could write. It has no network.
pub(super) fn without_writing(profiles: &Value, name: &str) -> Value {
    let Flattened { mut tables, base } = flatten(profiles, name);
    replace_write_with_read(&mut tables);
    // Codex's own profiles can all read everything.
    if base.is_some() {
        tables["extends"] = json!(":read-only");
    }
    tables
}

fn replace_write_with_read(value: &mut Value) {
    match value {
        Value::Object(entries) => entries.values_mut().for_each(replace_write_with_read),
        access if access == "write" => *access = json!("read"),
        _ => {}
    }
}

/// What the profile `name` says of paths. A pattern is taken for a plain name and so matches nothing. That is
/// safe, since a pattern can only deny, and Codex holds to a denial even for an edit that is approved.
pub(super) fn path_rules(profiles: &Value, name: &str, surroundings: &Surroundings) -> Vec<PathRule> {
    let Flattened { tables, base } = flatten(profiles, name);
    let dir = Path::new(surroundings.dir);
    let mut rules = Vec::new();
    if base.is_some_and(|base| base != ":read-only") {
        rules.push(PathRule { path: dir.into(), may_write: true });
    }
    for (place, access) in tables["filesystem"].as_object().into_iter().flatten() {
        let path = match place.as_str() {
            ":workspace_roots" | ":project_roots" => dir.into(),
            ":root" => PathBuf::from("/"),
            _ => place.strip_prefix("~/").map_or(place.into(), |rest| surroundings.home().join(rest)),
        };
        match access.as_object() {
            Some(entries) => {
                for (name, access) in entries {
                    rules.push(PathRule { path: path.join(name), may_write: access == "write" });
                }
            }
            None => rules.push(PathRule { path, may_write: access == "write" }),
        }
    }
    rules.retain(|rule| rule.path.is_absolute());
    rules
}

/// The rule nearest to the file decides, and of two for one path the narrower. `resolve` follows links.
pub(super) fn allows_writing(
    rules: &[PathRule],
    file: &Path,
    resolve: impl Fn(&Path) -> Option<PathBuf>,
) -> bool {
    let Some(file) = resolve(file) else { return false };
    let matching = rules.iter().filter_map(|rule| {
        let path = resolve(&rule.path).unwrap_or_else(|| rule.path.clone());
        file.starts_with(&path).then(|| (path.components().count(), rule.may_write))
    });
    let nearest = matching.max_by_key(|&(depth, may_write)| (depth, !may_write));
    nearest.is_some_and(|(_, may_write)| may_write)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_without_writing_keeps_every_denial_and_reads_no_more() {
        let profiles = json!({
            "base": {"extends": ":workspace", "filesystem": {"/keys": "deny", ":workspace_roots": {"*.env": "deny"}}},
            "work": {"extends": "base", "network": {"enabled": true}, "filesystem": {":workspace_roots": {"out": "write"}}},
            "small": {"filesystem": {":minimal": "read", "/data": "write"}},
            "circle": {"extends": "circle"},
        });
        let filesystem = json!({"/keys": "deny", ":workspace_roots": {"*.env": "deny", "out": "read"}});
        assert_eq!(
            without_writing(&profiles, "work"),
            json!({"extends": ":read-only", "filesystem": filesystem})
        );
        assert_eq!(
            without_writing(&profiles, "small"),
            json!({"filesystem": {":minimal": "read", "/data": "read"}})
        );
        assert_eq!(without_writing(&profiles, "circle"), json!({}));
    }

    #[test]
    fn the_rule_nearest_to_a_file_says_whether_it_may_be_written() {
        let filesystem = json!({
            ":root": "read", "/p/fixed": "read", ":workspace_roots": {"docs": "read", "docs/drafts": "write"},
        });
        let profiles = json!({
            "work": {"extends": ":workspace", "filesystem": filesystem},
            "look": {"extends": ":read-only", "filesystem": {"/p": {"out": "write"}}},
        });
        let may_write = |name: &str, path: &str| {
            let rules = path_rules(&profiles, name, &Surroundings::bare("/p"));
            allows_writing(&rules, Path::new(path), |path| Some(path.into()))
        };
        assert!(may_write("work", "/p/a") && may_write("work", "/p/docs/drafts/a"));
        assert!(!may_write("work", "/p/fixed") && !may_write("work", "/p/docs/a"));
        assert!(may_write("look", "/p/out/a") && !may_write("look", "/p/a"));
        assert!(may_write(":workspace", "/p/a") && !may_write(":read-only", "/p/a"));
    }
}
