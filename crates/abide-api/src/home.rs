//! Where a client finds its host.

use std::path::PathBuf;

use abide_core::model::Sender;
use abide_core::problem::{Code, Result};
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use crate::AGENT_MARKER;
use crate::environment::CallerEnv;

/// The directory in which one host keeps everything, and that host's configuration file.
#[derive(Clone, Debug)]
pub struct Home {
    pub dir: PathBuf,
    pub config: PathBuf,
}

impl Home {
    /// Finds the home that `ABIDE_HOME` names, or else the one in the XDG directories. It need not exist yet.
    pub fn find() -> Result<Self> {
        let home = match std::env::var_os("ABIDE_HOME") {
            Some(dir) if !dir.is_empty() => {
                let dir = std::path::absolute(dir)?;
                Self { config: dir.join("config.toml"), dir }
            }
            _ => {
                let xdg = etcetera::choose_base_strategy()
                    .map_err(|error| Code::Setup.problem(error, "set ABIDE_HOME"))?;
                Self { dir: xdg.data_dir().join("abide"), config: xdg.config_dir().join("abide/config.toml") }
            }
        };
        if home.dir.to_str().is_none() || home.config.to_str().is_none() {
            let message = format!("the name of {} is not valid UTF-8", home.dir.display());
            return Err(Code::Setup.problem(message, "set ABIDE_HOME to another directory"));
        }
        Ok(home)
    }

    /// The Unix socket on which the host serves the API.
    pub fn socket(&self) -> PathBuf {
        self.dir.join("host.socket")
    }

    /// The file that holds the user's token for the API.
    pub fn token(&self) -> PathBuf {
        self.dir.join("token")
    }

    /// The file that holds what this home is known by on other machines. It is there once any has been dialed.
    pub fn id_file(&self) -> PathBuf {
        self.dir.join("id")
    }

    /// The log of a host that runs in the background.
    pub fn log(&self) -> PathBuf {
        self.dir.join("host.log")
    }

    /// A short text that tells this home from any other.
    pub fn tag(&self) -> String {
        let dir = self.dir.canonicalize().unwrap_or_else(|_| self.dir.clone());
        format!("{:.12x}", Sha256::digest(dir.as_os_str().as_encoded_bytes()))
    }

    /// Who sends a message from this environment.
    pub fn sender_in(&self, env: Option<&CallerEnv>) -> Sender {
        let marker = env.and_then(|env| env.0.get(AGENT_MARKER));
        match marker.and_then(|marker| self.marked_thread(marker)) {
            Some(_) => Sender::Agent,
            None => Sender::User,
        }
    }

    /// The thread whose agent has this value of [`AGENT_MARKER`], if it is one of
    /// this home's. A marker has the form `THREAD.PROCESS.TAG`.
    pub fn marked_thread<'a>(&self, marker: &'a str) -> Option<&'a str> {
        let (thread, rest) = marker.split_once('.')?;
        let (_process, tag) = rest.split_once('.')?;
        // Another machine can share this home, as a toolbox does. Its tag starts with a part of the home's id.
        let is_from_other_machine = || {
            let id = std::fs::read_to_string(self.id_file()).unwrap_or_default().replace('-', "");
            tag.split_once('-').is_some_and(|(start, _)| !start.is_empty() && id.starts_with(start))
        };
        (tag == self.tag() || is_from_other_machine()).then_some(thread)
    }
}
