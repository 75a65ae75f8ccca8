//! Calls that the host may want the user's agreement for, since they send secrets or a conversation elsewhere.

use abide_api::client::ApiCall;
use abide_core::Code;
use serde::de::DeserializeOwned;

use super::calling_agent::forbid_to_agents;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::text::clean;
use crate::terminal::{confirm, is_interactive};

/// `call_with` makes the call, given what the user has agreed to. On a pipe, only `has_agreed` is an agreement.
pub async fn call_with_agreement<Reply: DeserializeOwned>(
    client: &Client,
    has_agreed: bool,
    call_with: impl Fn(Option<String>) -> ApiCall,
) -> Result<Reply> {
    let mut confirmed = None;
    loop {
        let question = match client.call(&call_with(confirmed.clone())).await {
            Err(failure)
                if failure.code == Some(Code::Unconfirmed)
                    && confirmed.as_ref() != Some(&failure.message) =>
            {
                failure
            }
            outcome => return outcome,
        };
        forbid_to_agents(client.home(), "agree to send secrets or a conversation elsewhere")?;
        if !has_agreed {
            if !is_interactive() {
                return Err(question);
            }
            if !confirm(&format!("{}.\nGo ahead", clean(&question.message)))? {
                return Err(Exit::Failed.because("nothing was sent", ""));
            }
        }
        confirmed = Some(question.message);
    }
}
