//! Whether the user trusts the code that an agent would load from its folder.

use std::path::Path;
use std::sync::Arc;

use abide_agents::FolderRules;
use abide_core::model::FolderCode;
use abide_core::{Input, Thread};
use abide_journal::ThreadNumber;

use crate::Agent;
use crate::config::Config;
use crate::environment::{Variables, secrets};
use crate::folder::{Folder, Found};
use crate::host::{Host, blocking, now};
use abide_core::problem::Result;

#[derive(Default)]
pub struct TrustCheck {
    /// The agent may start only once the user has trusted these.
    pub untrusted: Vec<FolderCode>,
    /// What the agent then needs in its environment, to load them.
    pub env: Vec<(String, String)>,
}

impl Host {
    pub async fn check_trust(
        &self,
        thread: &Thread,
        folder: &Folder,
        agent: &Agent,
        env: &Variables,
        config: &Config,
    ) -> Result<TrustCheck> {
        let own_place = folder.in_main_checkout(thread.dir.as_ref());
        let places = [Path::new(thread.project()), &own_place];
        let is_trusted_by_config = places.iter().any(|place| config.trusts(place));
        if !is_trusted_by_config && self.was_any_used_before_trust(&places)? {
            return Ok(TrustCheck::default());
        }

        let mut check = TrustCheck::default();
        for rules in agent.folder_rules() {
            let needs_telling = !rules.env_when_trusted.is_empty();
            let code = if is_trusted_by_config { Vec::new() } else { find_code(rules, folder, env).await? };
            if code.is_empty() && !(is_trusted_by_config && needs_telling) {
                continue;
            }
            // An agent that abide does not know may read any of these files, and none of those settings.
            let is_known = agent.kind().is_some();
            if is_known && has_own_answer(rules, folder, env, agent).await? {
                continue;
            }
            check.env.extend(rules.env_when_trusted.iter().map(|&(name, value)| (name.into(), value.into())));
            for Found { code, owner, made_by_session } in code {
                if let Some(session) = made_by_session
                    && self.state().engine.journal.reader().knows_session(&session)?
                {
                    continue;
                }
                let is_trusted = self.state().engine.journal.reader().is_trusted(&code.digest)?;
                if !is_trusted && !self.was_any_used_before_trust(&[&owner])? {
                    check.untrusted.push(code);
                }
            }
        }
        for secret in secrets(env) {
            for code in &mut check.untrusted {
                code.description = code.description.replace(&secret, "[masked]");
            }
        }
        Ok(check)
    }

    fn was_any_used_before_trust(&self, folders: &[&Path]) -> Result<bool> {
        for folder in folders {
            if self.state().engine.journal.reader().was_used_before_trust(&folder.to_string_lossy())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// One answer is enough for all the threads that ask about the same code.
    pub fn withdraw_answered_trust_request(self: &Arc<Self>, number: ThreadNumber) -> Result<()> {
        let digests = self.state().engine.look(number, Thread::digests_awaiting_trust)?;
        if digests.is_empty() {
            return Ok(());
        }
        for digest in digests {
            if !self.state().engine.journal.reader().is_trusted(&digest)? {
                return Ok(());
            }
        }
        self.commit(|engine| engine.input(now(), number, Input::TrustedElsewhere))
    }
}

async fn find_code(rules: &'static FolderRules, folder: &Folder, env: &Variables) -> Result<Vec<Found>> {
    let folder = folder.clone();
    let home = env.get("HOME").cloned().unwrap_or_default();
    blocking(move || folder.code(rules, home.as_ref())).await
}

async fn has_own_answer(
    rules: &'static FolderRules,
    folder: &Folder,
    env: &Variables,
    agent: &Agent,
) -> Result<bool> {
    let folder = folder.clone();
    let env = env.clone();
    let command = agent.command.clone().unwrap_or_default();
    blocking(move || Ok((rules.has_own_answer)(&folder.surroundings(&env, &command)))).await
}
