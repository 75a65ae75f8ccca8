//! Waiting for a pod to run, and the cluster's own reason if it does not.

use std::time::Duration;

use abide_core::problem::{Code, Result};
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::api::{Cluster, Kind};
use crate::kubectl::as_clause;
use crate::objects::{CONTAINER, is_being_deleted, pod_of};

/// Every new pod is without a node for a moment, and every old one takes a moment to end.
pub(crate) const SHORT_PATIENCE: Duration = Duration::from_secs(15);
/// A node may have to fetch a large image, or a cluster to add a node.
pub const LONG_PATIENCE: Duration = Duration::from_secs(180);
const PAUSE_BETWEEN_WATCHES: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
enum Progress {
    Running,
    /// A node has it, and is at work on it.
    Starting,
    /// There is no pod yet, no node has it, or the old one has not gone.
    Waiting(Option<String>),
    Stuck(String),
}

fn condition<'a>(pod: &'a Value, kind: &str) -> &'a Value {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

fn reason_in(status: &Value) -> Option<String> {
    status["message"].as_str().or(status["reason"].as_str()).map(as_clause)
}

fn progress_of(pod: &Value) -> Progress {
    if is_being_deleted(pod) {
        return Progress::Waiting(Some(
            "its last pod has not ended, so that one's node may be silent".into(),
        ));
    }
    let scheduled = condition(pod, "PodScheduled");
    if scheduled["status"] != "True" {
        return Progress::Waiting(reason_in(scheduled));
    }
    if pod["status"]["phase"] == "Failed" {
        return Progress::Waiting(reason_in(&pod["status"]));
    }
    // The cluster marks a pod so when it has not heard from its node, and leaves the rest as it was last told.
    if condition(pod, "Ready")["status"] == "False" && condition(pod, "ContainersReady")["status"] == "True" {
        return Progress::Waiting(Some("its node does not answer".into()));
    }
    let statuses = |field: &str| pod["status"][field].as_array().into_iter().flatten();
    let agents = statuses("containerStatuses").filter(|container| container["name"] == CONTAINER);
    for container in agents.chain(statuses("initContainerStatuses")) {
        let waiting = &container["state"]["waiting"];
        match waiting["reason"].as_str() {
            None if container["name"] == CONTAINER && container["state"]["running"].is_object() => {
                return Progress::Running;
            }
            None | Some("ContainerCreating" | "PodInitializing") => {}
            Some(_) => return Progress::Stuck(reason_in(waiting).unwrap_or_default()),
        }
    }
    Progress::Starting
}

pub(crate) fn is_running(pod: &Value) -> bool {
    progress_of(pod) == Progress::Running
}

/// How far a pod has got, and how long it is still waited for.
struct Waiting {
    progress: Progress,
    patience: Duration,
    deadline: Instant,
}

impl Waiting {
    /// Returns whether the wait is over.
    fn note(&mut self, pod: Option<&Value>) -> bool {
        let progress = pod.map_or(Progress::Waiting(None), progress_of);
        match progress {
            _ if progress == self.progress => {}
            Progress::Starting => self.deadline = Instant::now() + LONG_PATIENCE,
            // The old pod has just gone.
            Progress::Waiting(None) if pod.is_none() => self.deadline = Instant::now() + self.patience,
            _ => {}
        }
        self.progress = progress;
        matches!(self.progress, Progress::Running | Progress::Stuck(_))
    }
}

impl Cluster {
    /// A cluster may end a watch at any time, so each begins from a list.
    async fn follow(&self, pod: &str, waiting: &mut Waiting) -> Result<()> {
        while Instant::now() < waiting.deadline {
            let (found, version) = self.find_pod(pod).await?;
            if waiting.note(found.as_ref()) {
                return Ok(());
            }
            let mut watch = self.watch_pod(pod, &version).await?;
            while let Ok(Ok(Some(line))) = timeout_at(waiting.deadline, watch.next_line()).await {
                let event: Value = serde_json::from_str(&line).unwrap_or_default();
                let changed = match event["type"].as_str() {
                    Some("ADDED" | "MODIFIED") => Some(&event["object"]),
                    Some("DELETED") => None,
                    _ => break,
                };
                if waiting.note(changed) {
                    return Ok(());
                }
            }
            sleep_until(waiting.deadline.min(Instant::now() + PAUSE_BETWEEN_WATCHES)).await;
        }
        Ok(())
    }

    /// `patience` is for a pod that no node is at work on.
    pub(crate) async fn until_running(&self, name: &str, patience: Duration) -> Result<()> {
        let pod = pod_of(name);
        let mut waiting =
            Waiting { progress: Progress::Waiting(None), patience, deadline: Instant::now() + patience };
        self.follow(&pod, &mut waiting).await?;

        let reason = match waiting.progress {
            Progress::Running => return Ok(()),
            Progress::Stuck(reason) | Progress::Waiting(Some(reason)) => Some(reason),
            // It is the StatefulSet that is told of a quota, or of a policy that refuses the pod.
            Progress::Waiting(None) => self.last_warning_about(name).await?,
            _ => self.last_warning_about(&pod).await?,
        };
        let message =
            format!("its pod is not running: {}", reason.as_deref().unwrap_or("the cluster gives no reason"));
        let hint = format!(
            "it starts when it can, and `{}` says more",
            self.kubectl_line(&format!("describe pod {pod}"))
        );
        Err(Code::Unreachable.problem(message, hint))
    }

    async fn last_warning_about(&self, name: &str) -> Result<Option<String>> {
        let selector = format!("fieldSelector=type%3DWarning,involvedObject.name%3D{name}");
        let warnings = self.list(Kind::Event, &selector).await?;
        Ok(warnings.iter().max_by_key(|warning| warning["lastTimestamp"].as_str()).and_then(reason_in))
    }
}
