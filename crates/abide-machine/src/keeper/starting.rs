//! Starting an agent takes two requests. The host commits the adapter between them, so that no agent ever runs
//! which the journal does not know.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::Command;

use abide_agents::{AGENT_MARKER, BRIDGE_PASSWORD_VARIABLE, EndBy, Launch, Protocol, Setup, Variables};
use abide_core::model::{HOUR_MS, Settings};
use abide_core::problem::Result;
use abide_keeper::protocol::{self, Patience};
use serde::{Deserialize, Serialize};

use super::KeeperId;
use crate::environment::{bare_environment, secrets_in};
use crate::folder::Location;
use crate::ports::add_port;
use crate::serving::Serving;

const TEN_YEARS_MS: u64 = 10 * 365 * 24 * HOUR_MS;

/// Has the adapter read the agent's own settings and say how to launch it, and writes the files that it needs.
#[derive(Serialize, Deserialize)]
pub struct PrepareAgent {
    pub keeper: KeeperId,
    pub protocol: Protocol,
    pub dir: String,
    pub env: Variables,
    pub command: Vec<String>,
    pub session: Option<String>,
    pub settings: Settings,
    pub provider: Option<String>,
    /// The directory of the thread's attachments.
    pub attachments: String,
    /// It is `None` if the agent is not to delegate.
    pub tools: Option<AgentTools>,
}

/// What `abide mcp` needs, to give an agent abide's tools.
#[derive(Serialize, Deserialize)]
pub struct AgentTools {
    pub token: String,
    /// The agents that it can delegate to.
    pub agents: Vec<String>,
}

impl PrepareAgent {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Launch> {
        let keeper_dir = self.keeper.dir(serving.home);
        let token_file = keeper_dir.dir().join("token");
        let tools_command = self.tools.as_ref().map(|tools| {
            vec![
                serving.home.program.display().to_string(),
                "mcp".into(),
                format!("--socket={}", serving.home.host_socket.display()),
                format!("--token-file={}", token_file.display()),
                format!("--agents={}", tools.agents.join(",")),
            ]
        });
        let location = Location::of(&self.dir);
        let mut launch = self.protocol.launch(&Setup {
            surroundings: location.surroundings(&self.env, &self.command),
            session: self.session.as_deref(),
            settings: &self.settings,
            provider: self.provider.as_deref(),
            seed: &uuid::Uuid::new_v4().to_string(),
            scratch: keeper_dir.dir(),
            tools: tools_command.as_deref(),
            attachments: self.attachments.as_ref(),
        });

        // This comes before the host's commit, so that a full disk fails here and costs the thread no attempt.
        fs::create_dir_all(keeper_dir.dir())?;
        for (path, content) in launch.files.drain(..) {
            write_for_owner(&path, &content)?;
        }
        if let Some(tools) = &self.tools {
            write_for_owner(&token_file, &tools.token)?;
        }
        Ok(launch)
    }
}

/// The file lasts only as long as its agent, so it is not flushed.
fn write_for_owner(path: &Path, content: &str) -> Result<()> {
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    Ok(file.write_all(content.as_bytes())?)
}

#[derive(Serialize, Deserialize)]
pub struct StartKeeper {
    pub keeper: KeeperId,
    pub command: Vec<String>,
    /// abide's own command that runs the agent, for one that does not speak in lines or needs a deputy.
    pub bridge: Option<String>,
    pub dir: String,
    pub env: Variables,
    pub umask: u32,
    pub end_by: EndBy,
    /// What is to be masked besides the secrets in `env`.
    pub tokens: Vec<String>,
    /// The keeper hands this to each host that connects.
    pub memo: String,
}

impl StartKeeper {
    pub(crate) fn serve(mut self, serving: &Serving) -> Result<()> {
        let keeper_dir = self.keeper.dir(serving.home);
        let abide = serving.home.program.display().to_string();
        if let Some(bridge) = self.bridge {
            self.command.splice(..0, [abide.clone(), bridge, keeper_dir.dir().display().to_string()]);
            self.env.insert(BRIDGE_PASSWORD_VARIABLE.into(), uuid::Uuid::new_v4().simple().to_string());
        }
        add_port(serving.home, &self.dir, &mut self.env)?;
        self.env.insert(AGENT_MARKER.into(), self.keeper.marker(serving.home));
        // Another machine cannot start the host, and has to work on for however long that is away.
        let mut revive = Vec::new();
        let mut patience = Patience { abandon_ms: TEN_YEARS_MS, ..Patience::default() };
        if serving.home.is_hosts_own {
            revive = vec![abide, "host".into(), "revive".into()];
            patience = Patience::default();
        }
        let launch = protocol::Launch {
            command: self.command,
            dir: self.dir.into(),
            secrets: [secrets_in(&self.env), self.tokens].concat(),
            env: self.env,
            umask: self.umask,
            end_by: match self.end_by {
                EndBy::Sigterm => protocol::EndBy::Sigterm,
                EndBy::ClosingStdin => protocol::EndBy::ClosingStdin,
                EndBy::KillingIfBusy => protocol::EndBy::KillingIfBusy,
            },
            revive,
            memo: self.memo,
            patience,
            stderr_log: Some(serving.home.agent_log(self.keeper.thread()).0),
        };
        let mut command = Command::new(&serving.home.program);
        command.arg("keeper").arg(keeper_dir.dir()).current_dir("/").env_clear().envs(bare_environment());
        serving.reap_later(keeper_dir.start(&mut command, &launch)?);
        Ok(())
    }
}
