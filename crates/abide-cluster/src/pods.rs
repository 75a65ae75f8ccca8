//! A thread's StatefulSet and its volume. Each step is safe to repeat, and finishes what a crash has left half done.

use abide_core::problem::{Code, Problem, Result};
use serde_json::{Value, json};

use crate::Settings;
use crate::api::{Cluster, Kind};
use crate::objects::{Blueprint, HOST_LABEL, SETTINGS_ANNOTATION, is_being_deleted, name_of, pod_of};
use crate::starting::{SHORT_PATIENCE, is_running};

/// A claim gets this label before the first shell is opened in its pod.
const USED_LABEL: &str = "abide/used";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Volume {
    /// There is no claim, or it is being deleted.
    Missing,
    /// Its pod has never been reached, so it holds nothing.
    Unused,
    Used,
}

fn has_digest(object: &Value, digest: &str) -> bool {
    object["metadata"]["annotations"][SETTINGS_ANNOTATION] == digest
}

fn has_label(object: &Value, label: &str, value: &str) -> bool {
    object["metadata"]["labels"][label] == value
}

fn set_label(label: &str, value: &str) -> Value {
    json!({"op": "add", "path": format!("/metadata/labels/{}", label.replace('/', "~1")), "value": value})
}

fn set_replicas(count: u32) -> Value {
    json!({"op": "replace", "path": "/spec/replicas", "value": count})
}

fn volume_in(claim: Option<&Value>) -> Volume {
    match claim {
        None => Volume::Missing,
        Some(claim) if is_being_deleted(claim) => Volume::Missing,
        Some(claim) if !has_label(claim, USED_LABEL, "true") => Volume::Unused,
        Some(_) => Volume::Used,
    }
}

impl Cluster {
    pub async fn volume(&self, name: &str) -> Result<Volume> {
        Ok(volume_in(self.get(Kind::Claim, name).await?.as_ref()))
    }

    /// Returns once the pod runs. Otherwise it gives the cluster's reason, and the pod starts when it can.
    pub async fn start(&self, name: &str, settings: &Settings, may_make_volume: bool) -> Result<()> {
        // A pod that exists needs no template, so a mistake in that file cuts off no agent.
        let blueprint = Blueprint::load(settings, &self.host_id).await;
        let blueprint = blueprint.as_ref().map_err(Problem::clone);

        let claim = match self.get(Kind::Claim, name).await? {
            Some(claim) => claim,
            None if may_make_volume => self.create(Kind::Claim, &blueprint.clone()?.claim(name)).await?,
            None => return Err(volume_is_missing(name)),
        };
        if !is_being_deleted(&claim) {
            self.ask_for_pod(name, blueprint).await?;
        } else if !has_label(&claim, USED_LABEL, "true") {
            let hint = "a new one is made once it is gone";
            return Err(
                Code::Unreachable.problem(format!("the old volume {name} is still being removed"), hint)
            );
        }
        self.until_running(name, SHORT_PATIENCE).await?;

        // A host whose home was restored from another's backup takes that one's pods over.
        let own = set_label(HOST_LABEL, &self.host_id);
        if !has_label(&claim, HOST_LABEL, &self.host_id) {
            self.patch(Kind::StatefulSet, name, &json!([own])).await?;
        } else if has_label(&claim, USED_LABEL, "true") {
            return Ok(());
        }
        self.patch(Kind::Claim, name, &json!([own, set_label(USED_LABEL, "true")])).await.map(drop)
    }

    /// The next pod gets the settings as they are now.
    async fn ask_for_pod(&self, name: &str, blueprint: Result<&Blueprint<'_>>) -> Result<()> {
        let Some(stateful_set) = self.get(Kind::StatefulSet, name).await? else {
            return self.create(Kind::StatefulSet, &blueprint?.stateful_set(name)).await.map(drop);
        };
        let is_stopped = stateful_set["spec"]["replicas"] != 1;
        let blueprint = match blueprint {
            Err(problem) if is_stopped => return Err(problem),
            Err(_) => return Ok(()),
            Ok(blueprint) => blueprint,
        };
        if is_stopped || !has_digest(&stateful_set["spec"]["template"], &blueprint.digest()) {
            let template =
                json!({"op": "replace", "path": "/spec/template", "value": blueprint.pod_template(name)});
            let patched = self.patch(Kind::StatefulSet, name, &json!([template, set_replicas(1)])).await;
            if is_stopped {
                return patched.map(drop);
            }
        }

        // The user may have corrected what kept the pod from starting. One can be pending for a sidecar's sake, though
        // its agent is at work.
        let pod = pod_of(name);
        if let (Some(found), _) = self.find_pod(&pod).await?
            && found["status"]["phase"] == "Pending"
            && !is_running(&found)
            && !has_digest(&found, &blueprint.digest())
        {
            self.delete_unchanged_pod(&pod, &found).await;
        }
        Ok(())
    }

    /// Scales to zero. The volume stays.
    pub async fn stop(&self, name: &str) -> Result<()> {
        self.patch(Kind::StatefulSet, name, &json!([set_replicas(0)])).await.map(drop)
    }

    /// Returns once the cluster has taken the order. It then ends the pod, and frees the volume.
    pub async fn remove(&self, name: &str) -> Result<()> {
        // From here on the volume is known to hold nothing, so that a new try need not start its pod to look.
        self.patch(Kind::Claim, name, &json!([set_label(USED_LABEL, "false")])).await?;
        self.delete(Kind::StatefulSet, name).await?;
        self.delete(Kind::Claim, name).await
    }

    /// The names of this host's StatefulSets that are not scaled to zero.
    pub async fn started(&self) -> Result<Vec<String>> {
        let all = self.list(Kind::StatefulSet, &self.own_objects()).await?;
        Ok(all.iter().filter(|stateful_set| stateful_set["spec"]["replicas"] != 0).map(name_of).collect())
    }

    /// The names of this host's claims.
    pub async fn volumes(&self) -> Result<Vec<String>> {
        let all = self.list(Kind::Claim, &self.own_objects()).await?;
        Ok(all.iter().filter(|claim| !is_being_deleted(claim)).map(name_of).collect())
    }

    pub(crate) fn own_objects(&self) -> String {
        format!("labelSelector={HOST_LABEL}%3D{}", self.host_id)
    }
}

fn volume_is_missing(name: &str) -> Problem {
    let hint = "archiving removes it, and a message then makes a new one. If it is lost, `abide move --abandon` goes on \
                from what has come home";
    Code::Unreachable.problem(format!("the cluster has no volume {name}"), hint)
}
