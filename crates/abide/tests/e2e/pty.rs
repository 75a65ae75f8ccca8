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
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let size = Winsize { ws_row: rows, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&master, size).unwrap();
        let device = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        // A session's leader takes the first terminal that it opens for its own.
        let mut command =
            sandbox.program("sh", &[&["-c", "exec abide \"$@\" <>\"$0\" >&0 2>&0", &device], args].concat());
        let child = abide_sys::detach(command.env("TERM", "xterm").env("NO_COLOR", "1")).spawn().unwrap();
        let (keyboard, output) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut screen, shown) = (keyboard.try_clone().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..length]);
                // An agent's own terminal asks where the cursor is, and waits to be told.
                if buffer[..length].windows(4).any(|bytes| bytes == b"\x1b[6n") {
                    let _ = screen.write_all(b"\x1b[1;1R");
                }
            }
        });
        Self { keyboard, child, output }
    }

    pub fn shows(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.output.lock().unwrap()).contains(text)
    }

    #[track_caller]
    pub fn type_at(&mut self, prompt: &str, keys: &str) {
        eventually(prompt, || self.shows(prompt));
        self.press(keys);
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Moves down a request's menu to `entry`, and takes it. The menu ignores keys for a moment after it appears.
    #[track_caller]
    pub fn choose(&mut self, entry: &str) {
        const DOWN: &str = "\x1b[B";
        let selection = |terminal: &Self| {
            let output = String::from_utf8_lossy(&terminal.output.lock().unwrap()).into_owned();
            let menu = output.rsplit("\x1b[J").next().unwrap().to_owned();
            Some(menu.split_once("❯ ")?.1.split_once("\r\n")?.0.to_owned())
        };
        eventually(entry, || self.shows(entry));
        // A letter drops any selection, so each try leaves the first entry selected or none.
        eventually("the menu takes keys", || {
            self.press(&format!("x{DOWN}"));
            selection(self).is_some()
        });
        loop {
            let mut selected = None;
            eventually("an entry is selected", || {
                selected = selection(self);
                selected.is_some()
            });
            if selected.as_deref() == Some(entry) {
                return self.press("\r");
            }
            self.press(DOWN);
            eventually("the selection moves", || selection(self).is_some_and(|now| Some(now) != selected));
        }
    }

    pub fn exit_code(&mut self) -> i32 {
        eventually("the command exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code().unwrap()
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
