//! The machines that are pods. One is started when it is dialed, and scaled to zero once no thread has work there.
//!
//! Nothing is made in a cluster before the journal names it, and a removal is a job. Scaling to zero is the one step
//! that a killed host can miss, so each new host looks for the pods that still run.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use abide_cluster::{ABIDE_HOME_IN_POD, Cluster, Namespace, Settings, Volume, new_pod_name};
use abide_core::Thread;
use abide_core::model::{MachineId, Pod};
use abide_core::problem::{Code, Problem, Result};
use abide_machine::{FindAnyWork, Machine, Shell};
use futures_util::future::join_all;

use super::{ENVIRONMENT_LIFE, IDLE_CHECK_INTERVAL, Line, Machines};
use crate::clusters::{CheckMachine, HOST_ID_IN_POD, as_shell};

/// A user who is waiting may just have corrected their profile, so for them the login shell is asked anew.
const FRESH: Duration = Duration::from_secs(1);
/// A starting host that cannot reach a cluster tries again this often.
const TIDYING_INTERVAL: Duration = Duration::from_secs(600);

/// A pod, and the way to it.
struct PodAccess {
    cluster: Arc<Cluster>,
    settings: Settings,
    pod: Pod,
}

pub(super) fn home_in_pod() -> String {
    format!("{ABIDE_HOME_IN_POD}/hosts/{HOST_ID_IN_POD}")
}

fn namespace_of(pod: &Pod) -> Namespace {
    Namespace { context: pod.context.clone(), name: pod.namespace.clone() }
}

fn pod_in(cluster: &Cluster, name: String) -> Pod {
    Pod { context: cluster.namespace.context.clone(), namespace: cluster.namespace.name.clone(), name }
}

/// Whatever keeps a thread from its pod, the thread waits for that to pass.
fn as_unreachable(machine: &MachineId, problem: Problem) -> Problem {
    Code::Unreachable.problem(format!("cannot reach {}: {problem}", machine.name), problem.hint)
}

fn naming(machine: &str, problem: Problem) -> Problem {
    let code = if problem.code == Code::NotFound { Code::Setup } else { problem.code };
    Problem { code, message: format!("cannot use {machine}: {problem}"), hint: problem.hint }
}

impl Machines {
    /// The namespace that new pods go to. It fails if that would not take one.
    pub async fn checked_cluster(&self, name: &str, settings: &Settings) -> Result<Arc<Cluster>> {
        let checked = async {
            let cluster = self.clusters.usual(settings, self.environment(FRESH).await).await?;
            cluster.check(settings).await?;
            Ok(cluster)
        };
        checked.await.map_err(|problem| naming(name, problem))
    }

    pub(super) async fn choose_pod(&self, name: &str, settings: &Settings, thread: &str) -> Result<Pod> {
        Ok(pod_in(&*self.checked_cluster(name, settings).await?, new_pod_name(thread)))
    }

    /// The login shell's `KUBECONFIG`, which is the one that counts.
    pub async fn usual_kubeconfig(&self) -> Option<String> {
        self.environment(FRESH).await.remove("KUBECONFIG")
    }

    /// Starts a pod that is like this one will be.
    pub async fn start_check_machine(&self, id: &MachineId) -> Result<CheckMachine> {
        let PodAccess { cluster, settings, .. } = self.access(id).await?;
        let binary = self.config.last_good().await?.machine(&id.name)?.binary;
        CheckMachine::start(cluster, &id.name, &settings, binary)
            .await
            .map_err(|problem| naming(&id.name, problem))
    }

    async fn access(&self, id: &MachineId) -> Result<PodAccess> {
        let config = self.config.last_good().await?;
        config.machine(&id.name)?;
        let (Some(pod), Some(settings)) = (&id.pod, config.cluster(&id.name)) else {
            let message = format!("the thread is in a pod, and {} is no longer a cluster", id.name);
            return Err(Code::Invalid.problem(message, "put its `kubernetes` back into config.toml"));
        };
        let opened =
            self.clusters.open(&settings, namespace_of(pod), self.environment(ENVIRONMENT_LIFE).await).await;
        let cluster = opened.map_err(|problem| as_unreachable(id, problem))?;
        Ok(PodAccess { cluster, settings, pod: pod.clone() })
    }

    pub(super) async fn open_shell_in_pod(&self, id: &MachineId) -> Result<Shell> {
        let PodAccess { cluster, settings, pod } = self.access(id).await?;
        let name = pod.name.clone();
        let may_make = self.store.change(move |engine, _| {
            // No object is made for a thread that a power cut could take back.
            engine.flush()?;
            engine.may_make_volume(&pod)
        });
        let mut may_make = may_make.await?;
        if may_make {
            // A fork's pod may have the files of a thread that is not live.
            let name = name.clone();
            may_make = !self.store.read(move |views| Ok(views.reader.has_files_in_pod(&name)?)).await?;
        }
        let opened = async {
            cluster.start(&name, &settings, may_make).await?;
            cluster.open_shell(&name).await
        };
        opened.await.map(as_shell).map_err(|problem| as_unreachable(id, problem))
    }

    /// Reaches a machine in order to remove things there. It gives `None` for a pod whose volume holds nothing, so
    /// that a thread can be put away though its pod could never start.
    pub async fn reach_if_used(&self, id: &MachineId) -> Result<Option<Arc<dyn Machine>>> {
        if id.pod.is_some() && self.linked(id).is_none() && !self.is_volume_used(id).await? {
            return Ok(None);
        }
        self.reach(id).await.map(Some)
    }

    async fn is_volume_used(&self, id: &MachineId) -> Result<bool> {
        let PodAccess { cluster, pod, .. } = self.access(id).await?;
        Ok(cluster.volume(&pod.name).await.map_err(|problem| as_unreachable(id, problem))? == Volume::Used)
    }

    /// It fails if a live thread cannot be read, since that one may be in any pod.
    async fn has_live_thread(&self, id: &MachineId, with: fn(&Thread, &Pod) -> bool) -> Result<bool> {
        let Some(pod) = id.pod.clone() else { return Ok(false) };
        let found = self.store.change(move |engine, _| {
            for number in engine.journal.reader().live()? {
                if engine.look(number, |thread| with(thread, &pod))? {
                    return Ok(true);
                }
            }
            Ok(false)
        });
        found.await
    }

    /// Removes a pod and its volume, or says what that holds. A thread that has work there sees to it in its turn.
    pub async fn remove_pod(&self, id: &MachineId) -> Result<Option<String>> {
        let machine = self.reach_if_used(id).await?;
        // Nobody can dial it from here on.
        let other = self.other(id);
        let mut line = other.line.lock().await;
        if self.has_live_thread(id, Thread::has_work_in).await? {
            return Ok(None);
        }
        match machine {
            Some(machine) => {
                if let Some(work) = machine.ask(FindAnyWork).await? {
                    return Ok(Some(work));
                }
            }
            None if self.is_volume_used(id).await? => {
                return Err(
                    Code::Unreachable.problem("the volume has just been used", "it is looked at again")
                );
            }
            None => {}
        }
        line.link = None;
        let PodAccess { cluster, pod, .. } = self.access(id).await?;
        cluster.remove(&pod.name).await.map_err(|problem| as_unreachable(id, problem))?;
        Ok(None)
    }

    /// This comes before the pod is asked for, since whoever asks may stop waiting.
    pub(super) fn stop_pod_in_the_end(&self, id: &MachineId, line: &mut Line) {
        if id.pod.is_none() || line.is_pod_watched {
            return;
        }
        line.is_pod_watched = true;
        let machines = self.clone();
        let id = id.clone();
        tokio::spawn(async move {
            let other = machines.other(&id);
            loop {
                tokio::time::sleep(IDLE_CHECK_INTERVAL).await;
                let mut line = other.line.lock().await;
                if !line.is_in_use() && machines.stop_if_idle(&id, &mut line).await == Ok(true) {
                    line.is_pod_watched = false;
                    return;
                }
            }
        });
    }

    /// Returns whether it was idle.
    async fn stop_if_idle(&self, id: &MachineId, line: &mut Line) -> Result<bool> {
        if self.has_live_thread(id, Thread::needs_pod).await? {
            return Ok(false);
        }
        line.link = None;
        let PodAccess { cluster, pod, .. } = self.access(id).await?;
        cluster.stop(&pod.name).await?;
        Ok(true)
    }

    fn known_pods(&self) -> Vec<MachineId> {
        let others = self.others.lock().unwrap_or_else(PoisonError::into_inner);
        others.keys().filter(|id| id.pod.is_some()).cloned().collect()
    }

    /// For a host that has ended its agents, and is about to leave.
    pub async fn stop_idle_pods(&self) {
        let stopped = self.known_pods().into_iter().map(async |id| {
            let other = self.other(&id);
            let mut line = other.line.lock().await;
            if line.is_pod_watched
                && let Err(problem) = self.stop_if_idle(&id, &mut line).await
            {
                tracing::warn!("cannot scale the pod on {id} to zero: {problem}");
            }
        });
        join_all(stopped).await;
    }

    /// Whether the thread is in a pod that would first have to be started, as far as is known.
    pub fn is_asleep(&self, thread: &Thread) -> bool {
        thread.is_in_pod() && thread.process.is_none() && self.linked(&thread.machine_id()).is_none()
    }

    /// One of the cluster's pods that there is a link to.
    pub fn any_running_pod(&self, name: &str) -> Option<Arc<dyn Machine>> {
        self.known_pods().iter().filter(|id| id.name == name).find_map(|id| self.linked(id))
    }

    /// This host's volumes in the cluster that no thread is on. They are only ever listed.
    pub async fn spare_volumes(&self, cluster: &Cluster) -> Result<Vec<String>> {
        let mut volumes = cluster.volumes().await?;
        let coming_or_going = self.store.change(|engine, _| {
            let mut machines = Vec::new();
            for (_, thread) in engine.live_threads() {
                machines.extend(thread.move_under_way().map(|(_, wanted)| wanted.to.machine_id()));
                machines.extend(thread.machines_being_left());
            }
            Ok(machines)
        });
        let mut known = coming_or_going.await?;
        known.extend(self.store.read(|views| Ok(views.reader.pods()?)).await?);
        let known: BTreeSet<String> = known.into_iter().filter_map(|id| Some(id.pod?.name)).collect();
        volumes.retain(|name| !known.contains(name));
        Ok(volumes)
    }

    /// A starting host does this in the background.
    pub async fn watch_pods_of_earlier_hosts(self) {
        let Ok(config) = self.config.last_good().await else { return };
        let clusters =
            config.machine_names().into_iter().filter_map(|name| Some((config.cluster(&name)?, name)));
        let watched = clusters.map(async |(settings, name)| {
            while let Err(problem) = self.watch_started_pods(&name, &settings).await {
                tracing::warn!("cannot look for idle pods on {name}: {problem}");
                tokio::time::sleep(TIDYING_INTERVAL).await;
            }
        });
        join_all(watched).await;
    }

    async fn watch_started_pods(&self, name: &str, settings: &Settings) -> Result<()> {
        let env = self.environment(ENVIRONMENT_LIFE).await;
        let known = self.store.read(|views| Ok(views.reader.pods()?)).await?;
        let usual = self.clusters.usual(settings, env.clone()).await?;
        let mut namespaces = BTreeSet::from([usual.namespace.clone()]);
        namespaces.extend(known.iter().filter(|id| id.name == name).flat_map(|id| &id.pod).map(namespace_of));

        let mut outcome = Ok(());
        for namespace in namespaces {
            let watched = async {
                let cluster = self.clusters.open(settings, namespace, env.clone()).await?;
                for started in cluster.started().await? {
                    let id = MachineId { name: name.into(), pod: Some(pod_in(&cluster, started)) };
                    self.stop_pod_in_the_end(&id, &mut *self.other(&id).line.lock().await);
                }
                cluster.remove_old_check_pods().await
            };
            outcome = watched.await.and(outcome);
        }
        outcome
    }
}
