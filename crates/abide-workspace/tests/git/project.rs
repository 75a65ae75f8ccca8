//! A repository in a scratch directory, with its own home and its own snapshots.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use abide_core::model::{Snapshot, Time};
use abide_core::problem::Problem;
use abide_core::view::FileChange;
use abide_workspace::process::Cancellation;
use abide_workspace::{
    CommitRequest, Committed, DiffStart, Expendable, Git, Making, Preparation, Removal, Repository,
    RestorePlan, Snapshots, Stretch, Variables, WorktreePlace, choose_worktree,
};
use tempfile::TempDir;
use walkdir::WalkDir;

const GIT_CONFIG: &str = "[user]\nname = Dev\nemail = dev@example.test\n[init]\ndefaultBranch = main\n\
                          [protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";

/// Each file's mode and bytes, or a link's target, by its path.
pub type Contents = BTreeMap<PathBuf, (u32, Vec<u8>)>;

#[derive(Clone)]
pub struct Project {
    _scratch: Rc<TempDir>,
    pub home: PathBuf,
    pub dir: PathBuf,
    pub owner: &'static str,
}

impl Project {
    /// It has one commit, with the files `a`, `b`, `dir/c` and a `.gitignore` for `.env`.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let project = Self { _scratch: scratch.into(), dir: home.join("project"), home, owner: "first" };
        fs::create_dir(&project.dir).unwrap();
        fs::write(project.home.join(".gitconfig"), GIT_CONFIG).unwrap();
        project.sh(
            "git init --template=; mkdir dir .git/hooks .git/info; seq 20 > a; echo old > b; echo c > dir/c
                    echo .env > .gitignore; git add .; git commit -m first",
        );
        project
    }

    pub fn at(&self, dir: impl AsRef<Path>) -> Self {
        Self { dir: self.home.join(dir), ..self.clone() }
    }

    pub fn owned_by(&self, owner: &'static str) -> Self {
        Self { owner, ..self.clone() }
    }

    pub fn env(&self) -> Variables {
        let path = std::env::var("PATH").unwrap();
        let home = self.home.display().to_string();
        [("PATH", path), ("HOME", home), ("GIT_CONFIG_NOSYSTEM", "1".into())]
            .map(|(name, value)| (name.into(), value))
            .into()
    }

    /// Runs lines of shell, which have to succeed, and returns what they print.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-ec", script]).current_dir(&self.dir).env_clear().envs(self.env()).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    pub fn snapshots(&self) -> Snapshots {
        Snapshots::in_dir(self.home.join("snapshots"))
    }

    pub fn passive_git(&self) -> Git {
        Git::passive(self.dir.to_str().unwrap(), self.env(), &Cancellation::default())
    }

    pub fn users_git(&self) -> Git {
        Git::users(self.dir.to_str().unwrap(), self.env(), &Cancellation::default())
    }

    pub fn open(&self) -> Repository {
        Repository::open(&self.passive_git(), &self.snapshots(), self.owner).unwrap()
    }

    pub fn snapshot(&self) -> String {
        self.open().take_snapshot().unwrap()
    }

    /// Runs `script` between two snapshots, as an agent's response does.
    #[track_caller]
    pub fn work(&self, script: &str) -> Stretch {
        let before = self.snapshot();
        self.sh(script);
        Stretch { before, after: Some(self.snapshot()), ..Stretch::default() }
    }

    #[track_caller]
    pub fn plan(&self, stretches: &[Stretch]) -> RestorePlan {
        self.open().plan_restore(stretches, true).unwrap()
    }

    #[track_caller]
    pub fn restore(&self, stretches: &[Stretch]) -> RestorePlan {
        let plan = self.plan(stretches);
        assert_eq!(self.open().apply_restore(&plan.from, &plan.to, || {}).unwrap(), [""; 0]);
        plan
    }

    #[track_caller]
    pub fn undo(&self, plan: &RestorePlan) -> RestorePlan {
        self.restore(&[Stretch {
            before: plan.from.clone(),
            after: Some(plan.to.clone()),
            ..Stretch::default()
        }])
    }

    #[track_caller]
    pub fn diff(&self, start: &DiffStart, end: Option<String>) -> Vec<FileChange> {
        let mut files = Vec::new();
        let diff = self.open().diff(start, end, true).unwrap();
        diff.read_patches(|file| {
            files.push(file);
            Ok(())
        })
        .unwrap();
        files
    }

    #[track_caller]
    pub fn diff_of(&self, work: &Stretch) -> Vec<FileChange> {
        let start = Snapshot { at: Time(abide_sys::now_ms() as _), tree: work.before.clone() };
        self.diff(&DiffStart::Snapshot(start), work.after.clone())
    }

    pub fn commit(&self, paths: &[&str]) -> Result<Committed, Problem> {
        let paths = paths.iter().map(|path| path.to_string()).collect();
        let request =
            CommitRequest { message: "work".into(), paths, shown: None, how_to_look: "look".into() };
        self.open().commit(&self.users_git(), request)
    }

    pub fn choose_worktree(&self, id: &str) -> WorktreePlace {
        choose_worktree(&self.users_git(), self.dir.to_str().unwrap(), &self.home.join("worktrees"), id)
            .unwrap()
    }

    /// Returns the entries of `copy` that name nothing.
    #[track_caller]
    pub fn make(&self, place: &WorktreePlace, preparation: Option<&Preparation>) -> Vec<String> {
        let making = Making {
            git: &self.users_git(),
            snapshots: &self.snapshots(),
            preparation,
            mask: &|said| said.into(),
            how_to_retry: "try again",
        };
        place.make(&making).unwrap()
    }

    #[track_caller]
    pub fn new_worktree(&self) -> (WorktreePlace, Project) {
        let place = self.choose_worktree("1234");
        self.make(&place, Some(&Preparation::default()));
        let inside = self.at(&place.dir).owned_by("in-worktree");
        (place, inside)
    }

    #[track_caller]
    pub fn remove(&self, place: &WorktreePlace) -> Removal {
        place.remove(&self.passive_git(), &Preparation::default(), &Expendable::Nothing, || {}).unwrap()
    }

    /// All but what is git's own.
    pub fn contents(&self) -> Contents {
        contents_of(&self.dir)
    }

    pub fn store_bytes(&self) -> u64 {
        let files = WalkDir::new(self.home.join("snapshots")).into_iter().flatten();
        files
            .filter(|entry| entry.file_type().is_file())
            .flat_map(|entry| entry.metadata())
            .map(|file| file.len())
            .sum()
    }
}

fn contents_of(dir: &Path) -> Contents {
    let mut contents = Contents::new();
    for entry in WalkDir::new(dir).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry.unwrap();
        let bytes = match entry.file_type() {
            kind if kind.is_symlink() => fs::read_link(entry.path()).unwrap().into_os_string().into_vec(),
            kind if kind.is_file() => fs::read(entry.path()).unwrap(),
            _ => continue,
        };
        let mode = entry.metadata().unwrap().permissions().mode();
        contents.insert(entry.path().strip_prefix(dir).unwrap().into(), (mode, bytes));
    }
    contents
}

pub fn paths(files: &[FileChange]) -> Vec<&str> {
    files.iter().map(|file| file.path.as_str()).collect()
}
