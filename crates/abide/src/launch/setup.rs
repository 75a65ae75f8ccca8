//! What a command has to know of the host's own rules in order to start or replace one.

use std::collections::BTreeMap;

use abide_api::Variables;
use abide_host::config::Config;
use abide_host::{Home, port};

use crate::failure::Result;

/// Makes the home, if it is not there yet.
pub fn create_home() -> Result<()> {
    Home::find()?.create()?;
    Ok(())
}

/// Fails if the configuration has a mistake.
pub fn check_config() -> Result<()> {
    Config::load(&Home::find()?.config)?;
    Ok(())
}

/// The names of the configured agents, each with those of its modes.
pub fn modes_by_agent() -> Result<BTreeMap<String, Vec<String>>> {
    let mut modes = BTreeMap::new();
    for agent in Config::load(&Home::find()?.config)?.agents() {
        let names = agent.protocol.capabilities().modes.iter().map(ToString::to_string).collect();
        modes.insert(agent.name, names);
    }
    Ok(modes)
}

/// Fails if the next host could not listen on `wanted`. The port that the home already uses passes, since
/// the running host is about to free it.
pub fn check_port(wanted: u16) -> Result<()> {
    if port::remembered(&Home::find()?) != Some(wanted) {
        port::bind(wanted)?;
    }
    Ok(())
}

/// Whether the home has any keeper, and so may have an agent that is alive.
pub fn has_keepers() -> Result<bool> {
    let keeper_dirs = std::fs::read_dir(Home::find()?.keepers());
    Ok(keeper_dirs.is_ok_and(|mut keeper_dirs| keeper_dirs.next().is_some()))
}

/// The few of this process's variables that a host in the background is started with.
pub fn host_environment() -> Variables {
    abide_host::bare_environment()
}
