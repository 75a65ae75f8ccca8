//! The host as a user's service of systemd or launchd.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use abide_host::{Home, environment};
use abide_sys::HAS_LAUNCHD;

const UNIT: &str = "abide.service";
const LABEL: &str = "abide.host";
/// What tells a host where its home is. It has no other part of the installer's environment.
const PLACES: [&str; 3] = ["ABIDE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

pub struct Service {
    pub file: PathBuf,
    /// In the file, it says which home the service is for.
    mark: String,
}

fn uid() -> u32 {
    rustix::process::getuid().as_raw()
}

fn run(words: &[&str]) -> io::Result<()> {
    let mut command = Command::new(words[0]);
    // A keeper that brings the host back has no session, and so does not know where the user's manager is.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        command.env("XDG_RUNTIME_DIR", format!("/run/user/{}", uid()));
    }
    let failed =
        |why: &dyn std::fmt::Display| io::Error::other(format!("`{}` failed: {why}", words.join(" ")));
    let output = command.args(&words[1..]).stdin(Stdio::null()).output().map_err(|error| failed(&error))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(failed(&String::from_utf8_lossy(&output.stderr).trim()))
    }
}

impl Service {
    pub fn of(home: &Home) -> Self {
        let user = std::env::home_dir().unwrap_or_default();
        let config = std::env::var_os("XDG_CONFIG_HOME")
            .filter(|dir| !dir.is_empty())
            .map_or(user.join(".config"), PathBuf::from);
        let file = if HAS_LAUNCHD {
            user.join(format!("Library/LaunchAgents/{LABEL}.plist"))
        } else {
            config.join("systemd/user").join(UNIT)
        };
        Self { file, mark: format!("Written by abide, for the home with the tag {}.", home.tag()) }
    }

    pub fn is_installed(&self) -> bool {
        std::fs::read_to_string(&self.file).is_ok_and(|text| text.contains(&self.mark))
    }

    pub fn text(&self, program: &Path) -> String {
        let places = environment::bare().into_iter().filter(|(name, _)| PLACES.contains(&name.as_str()));
        (if HAS_LAUNCHD { plist } else { unit })(&self.mark, &program.to_string_lossy(), places.collect())
    }

    pub fn enable(&self) -> io::Result<()> {
        if HAS_LAUNCHD {
            let _ = self.disable();
            return run(&["launchctl", "bootstrap", &format!("gui/{}", uid()), &self.file.to_string_lossy()]);
        }
        run(&["systemctl", "--user", "daemon-reload"])
            .and_then(|()| run(&["systemctl", "--user", "enable", UNIT]))
    }

    /// Has it outlast the user's last session, and start at boot. launchd has no such thing.
    pub fn linger(&self) -> io::Result<()> {
        if HAS_LAUNCHD { Ok(()) } else { run(&["loginctl", "enable-linger"]) }
    }

    pub fn start(&self) -> io::Result<()> {
        let target = format!("gui/{}/{LABEL}", uid());
        run(&if HAS_LAUNCHD {
            vec!["launchctl", "kickstart", &target]
        } else {
            vec!["systemctl", "--user", "start", UNIT]
        })
    }

    pub fn disable(&self) -> io::Result<()> {
        let target = format!("gui/{}/{LABEL}", uid());
        run(&if HAS_LAUNCHD {
            vec!["launchctl", "bootout", &target]
        } else {
            vec!["systemctl", "--user", "disable", "--now", UNIT]
        })
    }
}

fn unit(mark: &str, program: &str, places: Vec<(String, String)>) -> String {
    let quote = |text: &str| {
        format!(
            "\"{}\"",
            text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%")
        )
    };
    let places: String = places
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quote(&format!("{name}={value}"))))
        .collect();
    format!(
        "# {mark}\n\
         [Unit]\n\
         Description=abide, a host for conversations with coding agents\n\
         StartLimitIntervalSec=0\n\n\
         [Service]\n\
         ExecStart={} host service\n\
         {places}\
         # Keepers and their agents outlive the host, and one that runs out of memory dies alone.\n\
         KillMode=process\n\
         OOMPolicy=continue\n\
         # Status 1 is a refusal to start, which trying again does not change.\n\
         Restart=on-failure\n\
         RestartPreventExitStatus=1\n\
         RestartSec=1\n\n\
         [Install]\n\
         WantedBy=default.target\n",
        quote(program)
    )
}

fn plist(mark: &str, program: &str, places: Vec<(String, String)>) -> String {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;");
    let places: String = places
        .iter()
        .map(|(name, value)| format!("<key>{name}</key><string>{}</string>", escape(value)))
        .collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {mark} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array><string>{}</string><string>host</string><string>service</string></array>
  <key>EnvironmentVariables</key><dict>{places}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>Crashed</key><true/></dict>
  <key>ThrottleInterval</key><integer>1</integer>
  <key>ProcessType</key><string>Interactive</string>
  <!-- Keepers and their agents outlive the host. -->
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#,
        escape(program)
    )
}
