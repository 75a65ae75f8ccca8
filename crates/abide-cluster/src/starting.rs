//! Waiting for a pod to run, and the cluster's own reason if it does not.

use std::time::Duration;

use abide_core::problem::{Code, Result};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::api::{Cluster, Kind};
use crate::kubectl::as_clause;
use crate::objects::{CONTAINER, pod_of};
use crate::pods::is_being_deleted;

/// Every new pod is without a node for a moment, and every old one takes a moment to end.
const SHORT_PATIENCE: Duration = Duration::from_secs(15);
/// A node may have to fetch a large image.
const LONG_PATIENCE: Duration = Duration::from_secs(180);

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

impl Cluster {
    pub(crate) async fn until_running(&self, name: &str) -> Result<()> {
        let pod = pod_of(name);
        let mut watch = self.watch_pod(&pod).await?;
        let mut progress = Progress::Waiting(None);
        let mut deadline = Instant::now() + SHORT_PATIENCE;
        while let Ok(line) = timeout_at(deadline, watch.next_line()).await {
            let line = line.ok().flatten().ok_or_else(|| self.no_answer("the connection was closed"))?;
            let event: Value = serde_json::from_str(&line).unwrap_or_default();
            let is_gone = event["type"] == "DELETED";
            let before = progress;
            progress = if is_gone { Progress::Waiting(None) } else { progress_of(&event["object"]) };
            match progress {
                Progress::Running => return Ok(()),
                Progress::Stuck(_) => break,
                Progress::Starting if before != Progress::Starting => {
                    deadline = Instant::now() + LONG_PATIENCE
                }
                Progress::Waiting(_) if is_gone => deadline = Instant::now() + SHORT_PATIENCE,
                _ => {}
            }
        }

        let reason = match progress {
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
