//! A disk that is really full, and is then freed.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use testkit::model::{Hold, text};
use testkit::{Sandbox, eventually, is_alive};

use crate::{outline, sandbox, says};

/// Runs `test` with abide's home on a small disk. Mounting one takes a namespace of its own, so the test is
/// first started again inside one.
fn on_a_small_disk(test: impl FnOnce(Sandbox, Disk)) {
    if std::env::var_os("MAY_MOUNT").is_none() {
        rerun_where_mounting_is_allowed();
        return;
    }

    let dir = tempfile::tempdir().unwrap();
    let mut sandbox = sandbox();
    let mut mount = Command::new("mount");
    mount.args(["-t", "tmpfs", "-o", "size=16m", "tmpfs"]).arg(dir.path());
    assert!(mount.status().unwrap().success());
    sandbox.env.insert("ABIDE_HOME".into(), dir.path().join("abide").display().to_string());
    sandbox.write_profile(|_| true);
    test(sandbox, Disk { mount_point: dir.path().into() });
}

/// Runs the current test, whose name is that of its thread, in a new namespace. It has to pass there.
fn rerun_where_mounting_is_allowed() {
    let mut rerun = Command::new("unshare");
    rerun.args(["--map-root-user", "--mount"]).arg(std::env::current_exe().unwrap());
    rerun.args(["--exact", std::thread::current().name().unwrap()]).env("MAY_MOUNT", "1");
    let output = rerun.output().unwrap();

    let stdout = String::from_utf8(output.stdout).unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    let printed = stdout + &stderr;
    assert!(printed.contains("1 passed"), "{printed}");
}

struct Disk {
    mount_point: PathBuf,
}

impl Disk {
    fn fill(&self) {
        let path = self.mount_point.join("filler");
        let mut filler = File::options().create(true).append(true).open(path).unwrap();
        while filler.write_all(&[0; 4096]).is_ok() {}
    }

    fn free(&self) {
        fs::remove_file(self.mount_point.join("filler")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // A failure does no harm, because the mount goes away with the test's namespace.
        Command::new("umount").arg("--lazy").arg(&self.mount_point).status().ok();
    }
}

#[test]
fn calls_are_refused_and_the_work_goes_on_once_there_is_room_with_no_restart() {
    on_a_small_disk(|sandbox, disk| {
        let holds: [Hold; 2] = Default::default();
        sandbox.model.replies([
            text("before "),
            holds[0].step(),
            text("word ".repeat(5000)),
            holds[1].step(),
        ]);
        sandbox.model.replies([text("Finished.")]);
        let thread = &sandbox.start("go");
        sandbox.until(thread, says("before"));
        let host = sandbox.host_pid();
        let agent = sandbox.agent_pid(thread);

        disk.fill();
        let send = || sandbox.abide(&["send", thread, "--detach", "--key=once", "next"]);
        send().fails(1, &["the disk is full", "free some"]);
        holds[0].release();
        eventually("the agent that cannot be logged is ended", || !is_alive(agent));
        assert!(says("before")(&sandbox.show(thread)));

        disk.free();
        assert_eq!(sandbox.ok(&["wait", thread]), "Finished.");
        send().ok();
        sandbox.ok(&["wait", thread]);

        let lines = outline(&sandbox.show(thread));
        assert!(lines[1].starts_with("message: before"), "{lines:#?}");
        assert!(lines[1].ends_with("[interrupted]"), "{lines:#?}");
        assert_eq!(
            lines[2..],
            [
                "restart: Continued after agent restart",
                "message: Finished.",
                "= completed",
                "> next",
                "message: ack",
                "= completed"
            ]
        );
        assert!(sandbox.ok(&["show", thread, "--all"]).contains("because the disk was full"));
        assert_eq!(sandbox.host_pid(), host);
        sandbox.ok(&["check"]);
    });
}

#[test]
fn a_stop_works_and_outlasts_the_host() {
    on_a_small_disk(|sandbox, disk| {
        let hold = Hold::default();
        sandbox.model.replies([text("before "), hold.step()]);
        let thread = &sandbox.start("go");
        sandbox.until(thread, says("before"));
        let agent = sandbox.agent_pid(thread);

        disk.fill();
        sandbox.ok(&["stop", thread]);
        eventually("the agent is ended", || !is_alive(agent));

        sandbox.kill_host();
        disk.free();
        sandbox.ok(&["host", "start"]);
        sandbox.abide(&["wait", thread]).fails(1, &["topped"]);
        assert_eq!(sandbox.model.requests().len(), 1);
        sandbox.ok(&["check"]);
    });
}
