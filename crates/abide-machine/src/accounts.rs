//! Which variables choose an agent's account. That can depend on its settings, which are on the machine.

use abide_agents::{BUILT_IN, Variables, account_variables_of_unknown_agent};
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use crate::folder::Location;
use crate::serving::Serving;

/// Gives those of `names` that choose the account or the endpoint of an agent.
#[derive(Serialize, Deserialize)]
pub struct FindAccountVariables {
    /// The built-in agent that it is, or is another set-up of.
    pub built_in: Option<String>,
    pub dir: String,
    pub env: Variables,
    pub command: Vec<String>,
    pub names: Vec<String>,
}

impl FindAccountVariables {
    pub(crate) fn serve(mut self, _: &Serving) -> Result<Vec<String>> {
        let built_in = BUILT_IN.iter().find(|built_in| Some(built_in.name) == self.built_in.as_deref());
        let find =
            built_in.map_or(account_variables_of_unknown_agent as _, |built_in| built_in.account_variables);
        let account_variables = find(&Location::of(&self.dir).surroundings(&self.env, &self.command));
        self.names.retain(|name| account_variables.contains(name));
        Ok(self.names)
    }
}
