//! A thread's StatefulSet and its volume. Each step is safe to repeat, and finishes what a crash has left half done.

use abide_core::problem::{Code, Problem, Result};
use serde_json::{Value, json};

use crate::Settings;
use crate::api::{Cluster, Kind};
use crate::objects::{Blueprint, HOST_LABEL, SETTINGS_ANNOTATION, pod_of};

/// A claim gets this label before the first shell is opened in its pod.
const USED_LABEL: &str = "abide/used";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Volume {
    Missing,
    /// Its pod has never been reached, so it holds nothing.
    Unused,
    Used,
}

pub(crate) fn is_being_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

pub(crate) fn name_of(object: &Value) -> String {
    object["metadata"]["name"].as_str().unwrap_or_default().into()
}

fn has_digest(object: &Value, digest: &str) -> bool {
    object["metadata"]["annotations"][SETTINGS_ANNOTATION] == digest
}

fn set_replicas(count: u32) -> Value {
    json!({"op": "replace", "path": "/spec/replicas", "value": count})
}

fn volume_in(claim: Option<&Value>) -> Volume {
    match claim {
        None => Volume::Missing,
        Some(claim) if claim["metadata"]["labels"][USED_LABEL].is_null() => Volume::Unused,
        Some(_) => Volume::Used,
    }
}

impl Cluster {
    /// A claim that is being deleted lasts for as long as its pod does, and counts until then.
    pub async fn volume(&self, name: &str) -> Result<Volume> {
        Ok(volume_in(self.get(Kind::Claim, name).await?.as_ref()))
    }

    /// Returns once the pod runs. Otherwise it gives the cluster's reason, and the pod starts when it can.
    pub async fn start(&self, name: &str, settings: &Settings, may_make_volume: bool) -> Result<()> {
        // A pod that exists needs no template, so a mistake in that file cuts off no agent.
        let blueprint = Blueprint::load(settings, &self.host_id).await;
        let blueprint = blueprint.as_ref().map_err(Problem::clone);

        let claim = self.get(Kind::Claim, name).await?;
        match &claim {
            None if may_make_volume => drop(self.create(Kind::Claim, &blueprint.clone()?.claim(name)).await?),
            None => return Err(volume_is_missing(name)),
            Some(claim) if is_being_deleted(claim) && volume_in(Some(claim)) == Volume::Unused => {
                let hint = "a new one is made once it is gone";
                return Err(
                    Code::Unreachable.problem(format!("the old volume {name} is still being removed"), hint)
                );
            }
            Some(_) => {}
        }
        self.ask_for_pod(name, blueprint).await?;
        self.until_running(name).await?;
        if volume_in(claim.as_ref()) != Volume::Used {
            let path = format!("/metadata/labels/{}", USED_LABEL.replace('/', "~1"));
            self.patch(Kind::Claim, name, &json!([{"op": "add", "path": path, "value": "true"}])).await?;
        }
        Ok(())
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

        // A pod that is still pending has run nothing, and the user may have corrected what kept it from starting.
        let pod = pod_of(name);
        for found in self.list(Kind::Pod, &format!("fieldSelector=metadata.name%3D{pod}")).await? {
            if found["status"]["phase"] == "Pending" && !has_digest(&found, &blueprint.digest()) {
                self.delete(Kind::Pod, &pod).await?;
            }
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
        let labels =
            json!({"op": "replace", "path": "/metadata/labels", "value": {HOST_LABEL: self.host_id}});
        self.patch(Kind::Claim, name, &json!([labels])).await?;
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
