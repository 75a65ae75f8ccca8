//! A directory for Gitea to work in, and the user that it runs as.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::forges::interface::User;
use crate::forges::programs::{self, GITEA_VERSION};
use crate::running::Running;

/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;
const DATABASE: &str = "gitea.db";
/// Raise this when `make_template` changes.
const TEMPLATE_VERSION: u32 = 1;

/// Pages are small, so that a test with a few items goes through several. The rest saves time, or keeps Gitea from
/// calling out.
const SETTINGS: &str = "
[database]
DB_TYPE = sqlite3
PATH = {dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[security]
INSTALL_LOCK = true
INTERNAL_TOKEN = dummy-internal-token
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
MAX_RESPONSE_ITEMS = 2
[oauth2]
ENABLED = false
[repository]
DEFAULT_REPO_UNITS = repo.code,repo.issues,repo.pulls
[cron.update_checker]
ENABLED = false
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[git.config]
core.fsync = none
[log]
LEVEL = Warn
";

pub struct Home {
    dir: TempDir,
    program: PathBuf,
}

impl Home {
    /// Makes one whose database has the users and their tokens.
    pub fn with_users(port: u16) -> Self {
        let home = Self::empty(port);
        for file in copy_database(&template(), home.path()) {
            give_to_gitea(&file);
        }
        home
    }

    fn empty(port: u16) -> Self {
        let dir = tempfile::Builder::new().prefix("gitea-").tempdir_in("/tmp").unwrap();
        let settings =
            SETTINGS.replace("{dir}", dir.path().to_str().unwrap()).replace("{port}", &port.to_string());
        let settings_file = dir.path().join("app.ini");
        fs::write(&settings_file, settings).unwrap();
        give_to_gitea(&settings_file);
        give_to_gitea(dir.path());
        let program = program_within_reach(dir.path());
        Self { dir, program }
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn command(&self, args: &str) -> Command {
        let mut gitea = Command::new(&self.program);
        gitea.arg("--work-path").arg(self.path()).arg("--config").arg(self.path().join("app.ini"));
        gitea.args(args.split(' ')).current_dir(self.path()).stdin(Stdio::null());
        gitea.env_clear().env("HOME", self.path()).env("TMPDIR", self.path()).env("PATH", "/usr/bin:/bin");
        if is_root() {
            gitea.uid(NOBODY).gid(NOBODY);
        }
        gitea
    }
}

pub fn token(user: User) -> String {
    fs::read_to_string(template().join(user.name())).unwrap()
}

fn template() -> PathBuf {
    programs::prepared_dir(&format!("gitea-{GITEA_VERSION}-template-{TEMPLATE_VERSION}"), make_template)
}

/// Making the tables takes seconds, so it is done once. Each user's token goes into a file of their name.
fn make_template(template: &Path) {
    const UNUSED_PORT: u16 = 3000;
    let home = Home::empty(UNUSED_PORT);
    let run = |args: &str| Running::start(&mut home.command(args)).finish().ok();
    fs::create_dir(template).unwrap();
    run("migrate");
    for name in User::ALL.map(User::name) {
        let account = format!("--username {name} --email {name}@example.test --password dummy-password");
        run(&format!("admin user create {account} --must-change-password=false"));
        let output = run(&format!("admin user generate-access-token --username {name} --scopes all --raw"));
        fs::write(template.join(name), output.lines().last().unwrap()).unwrap();
    }
    copy_database(home.path(), template);
}

/// Returns the copies. Some of the data may still be in the database's log.
fn copy_database(from: &Path, to: &Path) -> Vec<PathBuf> {
    let mut copies = Vec::new();
    for name in [DATABASE.to_owned(), format!("{DATABASE}-wal")] {
        if from.join(&name).exists() {
            fs::copy(from.join(&name), to.join(&name)).unwrap();
            copies.push(to.join(name));
        }
    }
    copies
}

/// The checkout may be in a directory that only root can enter.
fn program_within_reach(home: &Path) -> PathBuf {
    let program = programs::gitea();
    let is_open_to_all = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o001 != 0;
    if !is_root() || program.ancestors().all(is_open_to_all) {
        return program;
    }
    // A child makes the copy, since a file that any thread here has open cannot be run.
    let copy = home.join("gitea");
    crate::running::run(Command::new("install").args(["-m", "755"]).arg(program).arg(&copy));
    copy
}

fn give_to_gitea(path: &Path) {
    if is_root() {
        chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
