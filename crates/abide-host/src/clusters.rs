//! The way into each cluster. It is opened when it is needed, and lasts for as long as anything uses it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use abide_agents::Variables;
use abide_cluster::{CheckPod, Cluster, Exec, Kubectl, Namespace, Settings};
use abide_core::model::MachineId;
use abide_core::problem::Result;
use abide_machine::{Dialing, Link, Machine, Shell};
use tokio::sync::Mutex;

use crate::blocking::blocking;
use crate::home::Home;

/// A volume has the things of one host only, so they are in the same place on each.
pub const HOST_ID_IN_POD: &str = "pod";

/// A proxy is kept at least this long, even if it fails. Each new one may run the user's sign-in, and during an outage
/// every thread tries again and again.
const SHORTEST_LIFE: Duration = Duration::from_secs(60);

/// The last way into a namespace, and when that was opened.
type Slot = Option<(Weak<Cluster>, Instant)>;

/// A namespace, and the kubeconfig by which it is reached, if that is not the user's usual one.
type Entrance = (Namespace, Option<PathBuf>);

#[derive(Clone)]
pub struct Clusters {
    home: Home,
    open: Arc<std::sync::Mutex<BTreeMap<Entrance, Arc<Mutex<Slot>>>>>,
}

impl Clusters {
    pub fn new(home: Home) -> Self {
        Self { home, open: Arc::default() }
    }

    /// The namespace that new pods go to, by the kubeconfig as it is now. `env` is for `kubectl`.
    pub async fn usual(&self, settings: &Settings, env: Variables) -> Result<Arc<Cluster>> {
        let kubectl = Kubectl::new(settings, env);
        let namespace = kubectl.namespace_for(settings).await?;
        self.start(&kubectl, namespace).await
    }

    async fn start(&self, kubectl: &Kubectl, namespace: Namespace) -> Result<Arc<Cluster>> {
        let home = self.home.clone();
        let host_id = blocking(move || Ok(home.id()?)).await?;
        Ok(Arc::new(Cluster::open(kubectl, namespace, host_id).await?))
    }

    /// All the pods of a namespace share this one.
    pub async fn open(
        &self,
        settings: &Settings,
        namespace: Namespace,
        env: Variables,
    ) -> Result<Arc<Cluster>> {
        let slot = {
            let mut all = self.open.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            Arc::clone(all.entry((namespace.clone(), settings.kubeconfig.clone())).or_default())
        };
        let mut slot = slot.lock().await;
        if let Some((cluster, opened_at)) = &*slot
            && let Some(cluster) = cluster.upgrade()
            && (!cluster.is_stale() || opened_at.elapsed() < SHORTEST_LIFE)
        {
            return Ok(cluster);
        }
        let cluster = self.start(&Kubectl::new(settings, env), namespace).await?;
        *slot = Some((Arc::downgrade(&cluster), Instant::now()));
        let held = Arc::clone(&cluster);
        tokio::spawn(async move {
            tokio::time::sleep(SHORTEST_LIFE).await;
            drop(held);
        });
        Ok(cluster)
    }
}

pub fn as_shell(Exec { input, output, errors, by_hand }: Exec) -> Shell {
    Shell {
        input: Box::new(input),
        output: Box::new(output),
        errors: Box::new(errors),
        command: None,
        by_hand,
        is_users_command: false,
    }
}

/// A pod like a thread's, for as long as it takes to look at what the image has.
pub struct CheckMachine {
    pub machine: Arc<dyn Machine>,
    pod: CheckPod,
}

impl CheckMachine {
    pub async fn start(
        cluster: Arc<Cluster>,
        name: &str,
        settings: &Settings,
        binary: Option<PathBuf>,
    ) -> Result<Self> {
        let pod = CheckPod::make(cluster, settings).await?;
        let dialing = Dialing { machine: MachineId::named(name), binary, host_id: HOST_ID_IN_POD.into() };
        let (tool_calls, _) = tokio::sync::mpsc::unbounded_channel();
        let dialed = async { Link::dial(&dialing, as_shell(pod.open_shell().await?), tool_calls).await };
        match dialed.await {
            Ok(link) => Ok(Self { machine: Arc::new(link), pod }),
            Err(problem) => {
                pod.remove().await;
                Err(problem)
            }
        }
    }

    pub async fn remove(self) {
        self.pod.remove().await;
    }
}
