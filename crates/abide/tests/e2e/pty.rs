//! abide on a terminal, with a user at its keyboard.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};
use testkit::{Sandbox, eventually};

pub struct Terminal {
    keyboard: File,
    child: Child,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub fn run(sandbox: &Sandbox, args: &[&str]) -> Self {
        Self::with_height(sandbox, args, 40)
    }

    pub fn with_height(sandbox: &Sandbox, args: &[&str], rows: u16) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&master).unwrap();
        unlockpt(&master).unwrap();
        let size = Winsize { ws_row: rows, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&master, size).unwrap();
        let device = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();

        // A session's leader takes the first terminal that it opens for its own.
        let shell_args = ["-c", "exec abide \"$@\" <>\"$0\" >&0 2>&0", &device];
        let mut command = sandbox.program("sh", &[&shell_args, args].concat());
        command.env("TERM", "xterm").env("NO_COLOR", "1");
        let child = abide_sys::detach(&mut command).spawn().unwrap();

        let keyboard = File::from(master);
        let output = Arc::new(Mutex::new(Vec::new()));
        let screen = keyboard.try_clone().unwrap();
        let shared_output = output.clone();
        std::thread::spawn(move || collect_output(screen, &shared_output));
        Self { keyboard, child, output }
    }

    pub fn shows(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.output.lock().unwrap()).contains(text)
    }

    /// Waits until the terminal shows `prompt`, and then presses `keys`.
    #[track_caller]
    pub fn type_at(&mut self, prompt: &str, keys: &str) {
        eventually(prompt, || self.shows(prompt));
        self.press(keys);
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Moves down a request's menu to `entry`, and takes it. The menu ignores keys for a moment after it
    /// appears.
    #[track_caller]
    pub fn choose(&mut self, entry: &str) {
        const DOWN: &str = "\x1b[B";

        eventually(entry, || self.shows(entry));

        // A letter drops any selection, so each try leaves the first entry selected or none.
        eventually("the menu takes keys", || {
            self.press(&format!("x{DOWN}"));
            self.selected_entry().is_some()
        });

        loop {
            let mut selected = None;
            eventually("an entry is selected", || {
                selected = self.selected_entry();
                selected.is_some()
            });
            if selected.as_deref() == Some(entry) {
                self.press("\r");
                return;
            }
            self.press(DOWN);
            eventually("the selection moves", || {
                let now_selected = self.selected_entry();
                now_selected.is_some() && now_selected != selected
            });
        }
    }

    /// Returns the entry that is marked in the menu as it was last drawn.
    fn selected_entry(&self) -> Option<String> {
        const ERASE_BELOW: &str = "\x1b[J";
        let output = String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned();
        let menu = output.rsplit(ERASE_BELOW).next().unwrap();
        let (_, after_marker) = menu.split_once("❯ ")?;
        let (entry, _) = after_marker.split_once("\r\n")?;
        Some(entry.to_owned())
    }

    pub fn exit_code(&mut self) -> i32 {
        eventually("the command exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code().unwrap()
    }
}

/// Appends all that is written to the terminal to `output`, until the terminal closes.
fn collect_output(mut screen: File, output: &Mutex<Vec<u8>>) {
    const CURSOR_QUERY: &[u8] = b"\x1b[6n";
    const CURSOR_AT_TOP_LEFT: &[u8] = b"\x1b[1;1R";
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = screen.read(&mut buffer) {
        let chunk = &buffer[..length];
        output.lock().unwrap().extend(chunk);
        // An agent's own terminal asks where the cursor is, and waits to be told.
        if chunk.windows(CURSOR_QUERY.len()).any(|bytes| bytes == CURSOR_QUERY) {
            // The program may have exited since it asked, and then it needs no answer.
            screen.write_all(CURSOR_AT_TOP_LEFT).ok();
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let output = String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned();
            eprintln!("The terminal showed:\n{}", anstream::adapter::strip_str(&output));
        }
    }
}
