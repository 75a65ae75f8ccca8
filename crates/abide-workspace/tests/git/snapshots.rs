//! What the store holds, how large it grows, and what it survives.

use std::fs;
use std::time::Duration;

use abide_workspace::process::Cancellation;
use abide_workspace::{Git, Repository, Snapshots, Stretch, can_restore_from};

use crate::project::{Project, paths};

fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[test]
fn snapshots_and_plans_leave_the_repository_as_it_was_and_need_nothing_of_it() {
    let project = Project::new();
    let original = project.contents();
    let work = project.work("echo new > b; git commit -qam second; echo loose > loose");
    let checksums = "find .git -type f -exec cksum {} + | sort";
    let before = project.sh(checksums);
    project.plan(std::slice::from_ref(&work));
    project.diff_of(&work);
    assert_eq!(project.sh(checksums), before);

    project.sh("rm -rf .git; git init; mv ~/project ~/moved");
    let moved = project.at("moved");
    assert_eq!(paths(&moved.diff_of(&work)), ["b", "loose"]);
    moved.restore(&[work]);
    assert_eq!(moved.contents(), original);
}

#[test]
fn small_edits_to_a_large_file_take_little_room() {
    const SIZE: usize = 3_000_000;
    let project = Project::new();
    let mut file = noise(0, SIZE);
    let mut random = fastrand::Rng::with_seed(1);
    let mut largest = 0;
    for edit in 0..150 {
        let at = random.usize(..SIZE);
        file.splice(at..at, format!("edit {edit}").into_bytes());
        fs::write(project.dir.join("large"), &file).unwrap();
        project.snapshot();
        largest = largest.max(project.store_bytes());
    }
    assert!(largest <= 3 * SIZE as u64, "{largest}");
}

#[test]
fn worktrees_share_a_store_and_forgetting_frees_what_only_one_needed() {
    let first = Project::new();
    fs::write(first.dir.join("common"), noise(1, 1 << 20)).unwrap();
    first.sh("git add .; git commit -m common; git worktree add ../second");
    let kept = first.work("rm common");
    let second = first.at("second").owned_by("second");
    second.snapshot();
    assert!(first.store_bytes() < 3 << 19, "{}", first.store_bytes());

    fs::write(second.dir.join("own"), noise(2, 2 << 20)).unwrap();
    let shared = second.work("echo shared > b");
    let original = second.contents();
    let ids = vec![shared.before.clone(), shared.after.clone().unwrap()];
    let with_old_id = [&ids[..], &["1".repeat(40)]].concat();
    assert_eq!(first.snapshots().share("second", "fork", with_old_id).unwrap(), ids);
    first.snapshots().forget("second").unwrap();
    second.owned_by("fork").restore(&[shared]);
    assert_eq!(second.sh("cat b"), "old");
    assert_eq!(second.contents().len(), original.len());

    first.snapshots().forget("fork").unwrap();
    assert!(first.store_bytes() < 3 << 19, "{}", first.store_bytes());
    first.restore(&[kept]);
    assert_eq!(fs::read(first.dir.join("common")).unwrap(), noise(1, 1 << 20));

    // What was remembered of a file must not outlive its bytes.
    let again = second.work("rm own");
    second.restore(&[again]);
    assert_eq!(fs::read(second.dir.join("own")).unwrap(), noise(2, 2 << 20));
}

#[test]
fn owners_take_snapshots_while_others_are_forgotten() {
    let project = Project::new();
    let dir = &project.dir.display().to_string();
    let env = project.env();
    let snapshots = &project.snapshots();
    let take = &|owner: &str| {
        let git = Git::passive(dir, env.clone(), &Cancellation::default());
        Repository::open(&git, snapshots, owner).unwrap().take_snapshot().unwrap()
    };
    let taken = std::thread::scope(|scope| {
        for other in ["one", "two", "three"] {
            scope.spawn(move || {
                for round in 0..10 {
                    fs::write(format!("{dir}/{other}"), noise(round, 20_000)).unwrap();
                    take(other);
                    snapshots.forget(other).unwrap();
                }
            });
        }
        (0..10).map(|_| take("first")).collect::<Vec<_>>()
    });

    project.sh("rm -r ./*");
    for before in taken {
        project.restore(&[Stretch { before, after: None, ..Stretch::default() }]);
        assert_eq!(project.sh("cat dir/c; rm -r ./*"), "c");
    }
}

#[test]
fn a_first_snapshot_that_is_cut_off_leaves_the_next_less_to_read() {
    let project = Project::new();
    for number in 0..400 {
        fs::write(project.dir.join(format!("dir/{number}")), noise(number, 100_000)).unwrap();
    }
    let cancellation = Cancellation::default();
    let git = Git::passive(project.dir.to_str().unwrap(), project.env(), &cancellation);
    let repository = Repository::open(&git, &project.snapshots(), project.owner).unwrap();
    std::thread::scope(|scope| {
        let taking = scope.spawn(|| repository.take_snapshot());
        while project.store_bytes() < 4 << 20 && !taking.is_finished() {
            std::thread::sleep(Duration::from_millis(1));
        }
        cancellation.cancel();
        assert!(taking.join().unwrap().is_err());
    });

    // The store has the stamps of the files that were read, which is what spares reading them again.
    let store = rusqlite::Connection::open(project.sh("echo ~/snapshots/projects/*/store.sqlite")).unwrap();
    let stamps = "SELECT total(length(files)) FROM known_folders";
    assert!(store.query_row(stamps, [], |row| row.get::<_, f64>(0)).unwrap() > 40.0 * 60.0);
    drop(store);
    let snapshot = project.snapshot();

    let original = project.contents();
    project.sh("rm -r dir");
    project.restore(&[Stretch { before: snapshot, after: None, ..Stretch::default() }]);
    assert!(project.contents() == original);
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_seen() {
    let project = Project::new();
    // A file is remembered only once the file system's clock has moved on.
    std::thread::sleep(Duration::from_millis(50));
    let work = project.work("cp -p b ../b; echo new > b; touch -r ../b b");
    assert_eq!(paths(&project.diff_of(&work)), ["b"]);
}

#[test]
fn a_backup_has_the_snapshots_and_no_temporary_file() {
    let project = Project::new();
    let work = project.work("rm a");
    project.sh("mkdir -p ~/copies ~/snapshots/scratch/left; touch ~/snapshots/scratch/left/over");
    let files = project.snapshots().files_to_back_up(&project.home.join("copies")).unwrap();
    assert_eq!(files.len(), 3, "the store, its name and the salt: {files:?}");
    let saved: Vec<_> = files.into_iter().map(|(path, source)| (path, fs::read(source).unwrap())).collect();
    project.diff_of(&work);
    assert_eq!(project.sh("ls ~/snapshots/scratch; rm -r ~/snapshots"), "");

    for (path, bytes) in saved {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    project.restore(&[work]);
    assert_eq!(project.sh("git status --short"), "");
    Snapshots::in_dir(project.home.join("snapshots")).forget(project.owner).unwrap();
}

#[test]
fn the_first_releases_snapshots_keep_their_diffs_and_cannot_be_restored_from() {
    let project = Project::new();
    let take_as_it_did =
        "mkdir -p ~/snapshots/first/info; echo ~/project/.git/objects > ~/snapshots/first/info/alternates
        export GIT_OBJECT_DIRECTORY=~/snapshots/first GIT_INDEX_FILE=~/index; git add -A; git write-tree";
    let before = project.sh(take_as_it_did);
    project.sh("echo new > b");
    let old = Stretch { before, after: Some(project.sh(take_as_it_did)), ..Stretch::default() };
    let new = project.work("echo more > more");
    project.sh("echo later > later; rm more a");

    assert!(project.diff_of(&old)[0].patch.ends_with("-old\n+new\n"));
    assert_eq!(paths(&project.diff_of(&Stretch { after: new.after, ..old.clone() })), ["b", "more"]);
    assert!(!can_restore_from(&old.before) && can_restore_from(&new.before));
    assert!(project.open().plan_restore(&[old], false).err().unwrap().message.contains("0.1.0"));
}

#[test]
fn a_stores_name_cannot_be_worked_out_from_the_projects_path() {
    let project = Project::new();
    let store_of = |snapshot: String| snapshot.split_once('-').unwrap().0.to_owned();
    let first = store_of(project.snapshot());
    assert_eq!(store_of(project.owned_by("second").snapshot()), first);

    project.sh("rm -r ~/snapshots");
    assert_ne!(store_of(project.snapshot()), first);
}
