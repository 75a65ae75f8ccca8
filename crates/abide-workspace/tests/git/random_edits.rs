//! An agent and its user take turns at random edits, and the agent's are taken back.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use abide_workspace::Stretch;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::project::{Contents, Project};

/// macOS takes only names that are UTF-8.
const ODDEST_NAME: &[u8] = if cfg!(target_os = "linux") { b"\xff\x01" } else { b"\x01" };
const NAMES: [&[u8]; 7] = [b"a", b"a", b"dir", b"dir.x", b"-s p\"\\*", b"line\nbreak", ODDEST_NAME];

#[derive(Clone, Debug)]
enum Edit {
    Write { line_end: &'static str },
    InsertLine { at: usize },
    SetMode(u32),
    Link(&'static str),
    Remove,
}

type Edits = Vec<(PathBuf, Edit)>;

fn edits(most: usize) -> impl Strategy<Value = Edits> {
    let name = select(&NAMES[..]).prop_map(OsStr::from_bytes);
    let path = prop_oneof![3 => vec(name.clone(), 1), 1 => vec(name, 2..4)].prop_map(PathBuf::from_iter);
    let edit = prop_oneof![
        2 => select(&["\n", "\r\n", "\r", "\0\n"][..]).prop_map(|line_end| Edit::Write { line_end }),
        5 => (0..20usize).prop_map(|at| Edit::InsertLine { at }),
        1 => select(&[0o600, 0o644, 0o755][..]).prop_map(Edit::SetMode),
        1 => select(&["a", "dir", "..", "nowhere"][..]).prop_map(Edit::Link),
        1 => Just(Edit::Remove),
    ];
    vec((path, edit), 0..most)
}

fn remove(place: &Path) {
    let _ = fs::remove_file(place).or_else(|_| fs::remove_dir_all(place));
}

/// Every line that it writes has `mark` and a number of its own.
fn make(edits: &Edits, top: &Path, mark: &str) {
    for (number, (path, edit)) in edits.iter().enumerate() {
        let mut place = top.to_owned();
        for name in path {
            if !place.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                remove(&place);
                fs::create_dir(&place).unwrap();
            }
            place.push(name);
        }
        let is_file = place.symlink_metadata().is_ok_and(|found| found.is_file());
        match edit {
            Edit::InsertLine { at } if is_file => {
                let text = fs::read_to_string(&place).unwrap();
                let line = format!("<{mark} {number}>\n");
                let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
                lines.insert(*at.min(&lines.len()), &line);
                fs::write(&place, lines.concat()).unwrap();
            }
            Edit::SetMode(mode) if is_file => {
                fs::set_permissions(&place, Permissions::from_mode(*mode)).unwrap()
            }
            Edit::Write { line_end } => {
                remove(&place);
                let lines = (0..20).map(|line| format!("<{mark} {number} {line}>{line_end}"));
                fs::write(&place, lines.collect::<String>()).unwrap();
            }
            Edit::Link(target) => {
                remove(&place);
                symlink(target, &place).unwrap();
            }
            Edit::Remove => remove(&place),
            Edit::InsertLine { .. } | Edit::SetMode(_) => {}
        }
    }
}

fn changed(before: &Contents, after: &Contents) -> BTreeSet<PathBuf> {
    before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).cloned().collect()
}

fn marks(contents: &Contents, path: &Path, of: &str) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(contents.get(path).map_or(&[], |(_, bytes)| bytes));
    text.split(['<', '>']).filter(|part| part.starts_with(of)).map(String::from).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_edit_of_the_users_is_lost_and_an_undo_brings_all_back(first in edits(6), turns in vec((edits(6), edits(4)), 1..4)) {
        let project = Project::new();
        fs::write(project.dir.join(".gitattributes"), "* text eol=crlf\n").unwrap();
        make(&first, &project.dir, "first");
        let original = project.contents();

        let mut stretches = Vec::new();
        let mut by_agent = BTreeSet::new();
        let mut users_edits = Vec::new();
        for (turn, (agents, users)) in turns.iter().enumerate() {
            let at_start = project.contents();
            let before = project.snapshot();
            make(agents, &project.dir, &format!("agent {turn}"));
            stretches.push(Stretch { before, after: Some(project.snapshot()), ..Stretch::default() });
            let at_end = project.contents();
            by_agent.extend(changed(&at_start, &at_end));
            make(users, &project.dir, &format!("user {turn}"));
            users_edits.push((at_end, project.contents()));
        }
        let latest = project.contents();

        let plan = project.restore(&stretches);
        let restored = project.contents();

        let all_paths: BTreeSet<&PathBuf> = original.keys().chain(latest.keys()).chain(&by_agent).collect();
        for path in all_paths {
            // The host refuses a plan with conflicts unless the user forces it.
            if plan.conflicts.contains(&path.display().to_string()) {
                continue;
            }
            let edits = users_edits.iter().filter(|(before, after)| before.get(path) != after.get(path));
            let mut users_lines = BTreeSet::new();
            for (before, after) in edits.clone() {
                let had = marks(before, path, "user");
                let has = marks(after, path, "user");
                users_lines.retain(|line| !had.contains(line) || has.contains(line));
                users_lines.extend(has.difference(&had).cloned());
            }
            if !by_agent.contains(path) {
                prop_assert_eq!(restored.get(path), latest.get(path), "{:?} is the user's", path);
            } else if edits.count() == 0 && plan.conflicts.is_empty() {
                prop_assert_eq!(restored.get(path), original.get(path), "{:?} is the agent's", path);
            } else {
                prop_assert_eq!(marks(&restored, path, "user"), users_lines, "{:?}", path);
                prop_assert!(marks(&restored, path, "agent").is_empty(), "{:?}", path);
            }
        }

        let undone = project.undo(&plan);
        prop_assert!(undone.conflicts.is_empty());
        prop_assert_eq!(project.contents(), latest);
    }
}
