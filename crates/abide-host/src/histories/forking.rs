//! Forking the session of a conversation, for a rewind or for a new thread.

use abide_core::Thread;
use abide_core::model::{Conversation, Id, Time};
use abide_core::problem::{Code, Result};
use abide_journal::ThreadNumber;
use abide_machine::ForkHistory;
use sha2::{Digest, Sha256};

use super::Histories;

impl Histories {
    /// `source` has the conversation's session, and `job` is the id of `target`'s job that wants the fork. It gives
    /// `None` if none is needed or none can be made, and the agent then starts from a recap.
    pub async fn fork(
        &self,
        source: ThreadNumber,
        conversation: &Conversation,
        target: &Thread,
        job: Id,
    ) -> Result<Option<String>> {
        match self.try_fork(source, conversation, target, job).await {
            Err(problem) if problem.code != Code::DiskFull => {
                tracing::warn!("thread {}: cannot fork its agent's session: {problem}", target.id);
                Ok(None)
            }
            forked => forked,
        }
    }

    async fn try_fork(
        &self,
        number: ThreadNumber,
        conversation: &Conversation,
        target: &Thread,
        job: Id,
    ) -> Result<Option<String>> {
        let Some(cut) = conversation.cut.clone() else { return Ok(None) };
        let _alone = self.locks.lock(number).await;
        let mut as_it_was = self.store.thread(number).await?;
        as_it_was.session = conversation.session.clone();
        as_it_was.environment = conversation.environment.clone();
        let agent = self.config.last_good().await?.agent(&conversation.agent)?;
        let Some(source) = self.session_of(number, &as_it_was, &agent).await? else { return Ok(None) };

        let secrets = self.secrets_of(number, &as_it_was, &agent, None).await?;
        let uuid = uuid_for(&target.id, job, cut.at);
        self.machines
            .of(target)
            .await?
            .ask(ForkHistory {
                source,
                secrets,
                cut,
                thread: target.id.clone(),
                dir: target.dir.clone(),
                uuid,
            })
            .await
    }
}

/// A job that is run again makes the same session, and so leaves no second one behind. The cut is a part of it,
/// since a restored backup can give the same number to a job that cuts elsewhere.
pub fn uuid_for(thread: &str, job: Id, cut_at: Time) -> String {
    let digest = Sha256::digest(format!("{thread} {job} {}", cut_at.0));
    let bytes = std::array::from_fn(|index| digest[index]);
    uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
}
