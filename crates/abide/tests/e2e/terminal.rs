//! Following a thread on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use testkit::model::{Hold, bash, text};
use testkit::{Sandbox, eventually};

use crate::sandbox;

struct Terminal {
    keyboard: File,
    child: Child,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn run(sandbox: &Sandbox, args: &[&str]) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let device = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        // A session's leader takes the first terminal that it opens for its own.
        let mut command =
            sandbox.program("sh", &[&["-c", "exec abide \"$@\" <>\"$0\" >&0 2>&0", &device], args].concat());
        let child =
            abide_keeper::sys::detach(command.env("TERM", "xterm").env("NO_COLOR", "1")).spawn().unwrap();
        let (keyboard, output) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut screen, shown) = (keyboard.try_clone().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { keyboard, child, output }
    }

    fn shows(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.output.lock().unwrap()).contains(text)
    }

    #[track_caller]
    fn type_at(&mut self, prompt: &str, keys: &str) {
        eventually(prompt, || self.shows(prompt));
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// An approval takes a key only after a moment of quiet, so this is a user who presses until it has.
    fn press_until(&mut self, key: &str, shown: &str) {
        eventually(shown, || {
            self.keyboard.write_all(key.as_bytes()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(500));
            self.shows(shown)
        });
    }

    fn exit_code(&mut self) -> i32 {
        eventually("the command exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code().unwrap()
    }
}

#[test]
fn it_streams_and_asks_in_place_over_a_kill() {
    let (sandbox, hold) = (sandbox(), Hold::default());
    sandbox.model.replies([text("Streaming now "), hold.step(), bash("touch made")]);
    sandbox.model.replies([crate::claude::two_questions()]).replies([text("All done.")]);
    let mut terminal = Terminal::run(&sandbox, &["run", "go"]);
    eventually("the text streams", || terminal.shows("Streaming now"));
    hold.release();
    eventually("it asks", || terminal.shows("? Run touch made"));
    sandbox.kill_host();
    terminal.press_until("y", "allowed");
    terminal.type_at("Walls?\r\nA number", "\x152\r");
    terminal.type_at("Door?\r\nA number", "sea green\r");

    assert_eq!(terminal.exit_code(), 0);
    eventually("the answer shows", || terminal.shows("All done.") && terminal.shows("Worked for"));
    assert!(sandbox.project.join("made").exists());
    assert!(sandbox.model.last().news().contains(r#""Walls?"="Blue", "Door?"="sea green""#));
}

#[test]
fn ctrl_c_asks_whether_to_stop_or_detach() {
    for (key, code, state) in [("d", 0, "working"), ("s", 1, "stopped")] {
        let (sandbox, hold) = (sandbox(), Hold::default());
        sandbox.model.replies([text("Going "), hold.step()]);
        let mut terminal = Terminal::run(&sandbox, &["run", "go"]);
        terminal.type_at("Going", "\x03");
        terminal.type_at("Stop the work, or leave it running?", key);
        assert_eq!(terminal.exit_code(), code);
        let thread = sandbox.json(&["list", "--json"])[0]["id"].clone();
        assert_eq!(sandbox.show(thread.as_str().unwrap())["responses"][0]["state"], state);
    }
}

#[test]
fn an_answer_that_names_no_request_is_shown_and_confirmed() {
    let sandbox = sandbox();
    sandbox.model.replies([bash("touch made")]);
    let thread = &sandbox.start("go");
    sandbox.request(thread);
    for (reply, code) in [("\n", 1), ("y\n", 0)] {
        let mut terminal = Terminal::run(&sandbox, &["answer", thread, "allow"]);
        terminal.type_at("Run touch made\r\nAllow this? [y/N]", reply);
        assert_eq!(terminal.exit_code(), code);
    }
    sandbox.ok(&["wait", thread]);
    assert!(sandbox.project.join("made").exists());
}
