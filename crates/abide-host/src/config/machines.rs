//! The machines of `config.toml`.

use std::path::{Path, PathBuf};

use abide_api::{ConfiguredMachine, MachineKind};
use abide_core::model::LOCAL;
use abide_core::problem::{Code, Result};
use abide_machine::{Address, expand_home};
use serde::Deserialize;

use super::{Config, with_program_expanded};

const USUAL_STORAGE: &str = "20Gi";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MachineTable {
    ssh: Option<String>,
    command: Option<Vec<String>>,
    kubernetes: Option<ClusterTable>,
    binary: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClusterTable {
    kubeconfig: Option<String>,
    context: Option<String>,
    namespace: Option<String>,
    image: String,
    storage: Option<String>,
    storage_class: Option<String>,
    template: Option<String>,
}

/// How to reach a machine other than the host's own.
#[derive(Clone, PartialEq)]
pub(crate) struct MachineSettings {
    pub way: Way,
    pub binary: Option<PathBuf>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Way {
    Command(Address),
    Cluster(abide_cluster::Settings),
}

impl MachineTable {
    /// It is `None` unless the table gives just one.
    pub fn way(&self) -> Option<Way> {
        match (&self.ssh, &self.command, &self.kubernetes) {
            (Some(destination), None, None) if !destination.is_empty() => {
                Some(Way::Command(Address::Ssh(destination.clone())))
            }
            (None, Some(command), None) if !command.is_empty() => {
                Some(Way::Command(Address::Command(with_program_expanded(command.clone()))))
            }
            (None, None, Some(cluster)) => Some(Way::Cluster(abide_cluster::Settings {
                kubeconfig: cluster.kubeconfig.as_deref().map(from_home),
                context: cluster.context.clone(),
                namespace: cluster.namespace.clone(),
                image: cluster.image.clone(),
                storage: cluster.storage.clone().unwrap_or(USUAL_STORAGE.into()),
                storage_class: cluster.storage_class.clone(),
                template: cluster.template.as_deref().map(from_home),
            })),
            _ => None,
        }
    }
}

/// A host has no directory of its own, so a relative path starts at the user's home.
fn from_home(path: &str) -> PathBuf {
    expand_home("~").join(expand_home(path))
}

impl Config {
    /// The names of the machines, but for the host's own.
    pub(crate) fn machine_names(&self) -> Vec<String> {
        self.machines.keys().map(|name| name.get_ref().clone()).collect()
    }

    /// The host's own comes first.
    pub(crate) fn all_machines(&self) -> Vec<ConfiguredMachine> {
        let with_kind = |name: String| {
            let kind = match self.machine(&name).map(|settings| settings.way) {
                Ok(Way::Command(Address::Ssh(_))) => MachineKind::Ssh,
                Ok(Way::Command(Address::Command(_))) => MachineKind::Command,
                Ok(Way::Cluster(_)) => MachineKind::Kubernetes,
                Err(_) => MachineKind::Local,
            };
            ConfiguredMachine { name, kind }
        };
        [LOCAL.into()].into_iter().chain(self.machine_names()).map(with_kind).collect()
    }

    pub(crate) fn machine(&self, name: &str) -> Result<MachineSettings> {
        let table = self.machines.iter().find(|(known, _)| known.get_ref() == name).map(|(_, table)| table);
        let Some((table, way)) = table.and_then(|table| Some((table, table.way()?))) else {
            let names = [vec![LOCAL.into()], self.machine_names()].concat().join(", ");
            let hint = format!("the machines are {names}; add others under [machines] in config.toml");
            return Err(Code::Invalid.problem(format!("there is no machine named `{name}`"), hint));
        };
        Ok(MachineSettings { way, binary: table.binary.as_deref().map(from_home) })
    }

    /// The settings of the machine with this name, if it is a cluster.
    pub(crate) fn cluster(&self, name: &str) -> Option<abide_cluster::Settings> {
        match self.machine(name).ok()?.way {
            Way::Cluster(settings) => Some(settings),
            Way::Command(_) => None,
        }
    }

    /// The machine for a new thread in `dir`, if its user names none.
    pub(crate) fn usual_machine(&self, dir: &Path) -> &str {
        let named = self.projects_of(dir).into_iter().find_map(|project| project.machine.as_ref());
        named.map_or(LOCAL, |name| name.get_ref())
    }
}
