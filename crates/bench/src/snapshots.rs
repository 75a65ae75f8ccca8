//! What a snapshot costs in time and in room. These call `abide-workspace` as the host does, since no call of the
//! host's does nothing else.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use abide_workspace::process::Cancellation;
use abide_workspace::{Git, Repository, Snapshots, Variables};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::client::timed;
use crate::prose::{ANSWER, Prose};
use crate::table::{self, figure, many, median_ms};

const FILES_IN_A_FOLDER: usize = 20;
const ROUNDS: usize = 31;
const LARGE_FILE_BYTES: usize = 3_000_000;
const EDITS: usize = 150;

struct Project {
    home: TempDir,
    env: Variables,
}

pub fn time_and_room(_: &Path, scale: usize) {
    time_after_a_small_change(5000 * scale);
    if scale == 1 {
        room_for_small_edits();
    }
}

fn time_after_a_small_change(files: usize) {
    let project = Project::new();
    let text = Prose::new().take(ANSWER).to_owned();
    let path_of = |number: usize| {
        let folder = number / FILES_IN_A_FOLDER;
        project
            .home
            .path()
            .join(format!("project/part{}/folder{folder}/file{number}.rs", folder / FILES_IN_A_FOLDER))
    };
    for number in 0..files {
        fs::create_dir_all(path_of(number).parent().unwrap()).unwrap();
        fs::write(path_of(number), format!("{number}\n{text}")).unwrap();
    }
    // For a second after a file is written, git has to read it each time.
    std::thread::sleep(Duration::from_secs(1));
    project.git(&["add", "."]);
    project.git(&[
        "-c",
        "user.name=Dev",
        "-c",
        "user.email=dev@example.test",
        "-c",
        "maintenance.auto=false",
        "commit",
        "-qm",
        "first",
    ]);
    abide_sys::flush_file_system(&fs::File::open(project.home.path()).unwrap()).unwrap();
    let first = timed(|| project.take_snapshot());

    let mut snapshots = Vec::new();
    let mut statuses = Vec::new();
    for round in 0..ROUNDS {
        fs::write(path_of(round * 97), format!("changed {round}\n{text}")).unwrap();
        snapshots.push(timed(|| project.take_snapshot()));
        statuses.push(timed(|| project.git(&["status", "--porcelain"])));
    }
    let status = median_ms(statuses);
    let measure = format!("A snapshot after a small change, {} files", many(files));
    let target = format!("1.5 times `git status`, which takes {}", figure(status, "ms"));
    table::at_most(&measure, "ms", median_ms(snapshots), 1.5 * status, &target);
    table::plain("That project's first snapshot", &figure(first.as_secs_f64(), "s"), "");
}

/// The file is noise, which no compression helps with.
fn room_for_small_edits() {
    let project = Project::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut file = vec![0; LARGE_FILE_BYTES];
    random.fill(&mut file);
    for edit in 0..EDITS {
        let at = random.usize(..LARGE_FILE_BYTES);
        file.splice(at..at, format!("edit {edit}").into_bytes());
        fs::write(project.home.path().join("project/large"), &file).unwrap();
        project.take_snapshot();
    }
    let files = WalkDir::new(project.home.path().join("snapshots")).into_iter().flatten();
    let bytes: u64 = files.map(|entry| entry.metadata().unwrap().len()).sum();
    let measure = format!("Snapshots of {EDITS} small edits to a 3 MB file");
    table::at_most(
        &measure,
        "MB",
        bytes as f64 / 1e6,
        3.0 * LARGE_FILE_BYTES as f64 / 1e6,
        "3 times its size",
    );
}

impl Project {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("project")).unwrap();
        let env = Variables::from([
            ("PATH".into(), std::env::var("PATH").unwrap()),
            ("HOME".into(), home.path().display().to_string()),
        ]);
        let project = Self { home, env };
        project.git(&["init"]);
        project
    }

    fn git(&self, args: &[&str]) {
        let mut git = Command::new("git");
        git.args(args).current_dir(self.home.path().join("project")).env_clear().envs(&self.env);
        assert!(git.output().unwrap().status.success());
    }

    fn take_snapshot(&self) {
        let dir = self.home.path().join("project").display().to_string();
        let git = Git::passive(&dir, self.env.clone(), &Cancellation::default());
        let snapshots = Snapshots::in_dir(self.home.path().join("snapshots"));
        Repository::open(&git, &snapshots, "thread").unwrap().take_snapshot().unwrap();
    }
}
