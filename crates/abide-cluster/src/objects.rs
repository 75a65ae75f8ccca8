//! The objects that abide makes, from the user's settings and their pod template.

use std::path::Path;

use abide_core::problem::{Code, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::Settings;

/// The volume is the user's home, so it has the agent's own files beside abide's.
const HOME_IN_POD: &str = "/home/abide";
pub const ABIDE_HOME_IN_POD: &str = "/home/abide/.local/share/abide";
pub(crate) const CONTAINER: &str = "agent";
const VOLUME: &str = "abide-home";
const USER_ID: u32 = 1000;

/// The label that says whose an object is.
pub(crate) const HOST_LABEL: &str = "abide/host";
/// The label of a pod that only serves to check the image. It says when that is over, in milliseconds since 1970.
pub(crate) const CHECK_LABEL: &str = "abide/check";
const NAME_LABEL: &str = "abide/name";
/// The annotation that tells a pod of the present settings from one of earlier ones.
pub(crate) const SETTINGS_ANNOTATION: &str = "abide/settings";

/// The container's first process only waits. As it does, it collects the keepers and commands that have ended.
const WAIT: &str = "trap exit TERM; while :; do sleep 86400 & wait; done";
/// A pod for a check ends by itself, in case its host is killed.
const CHECK_LIFE_SECONDS: i64 = 900;

/// The random part keeps a restored backup, or a thread's return, from meeting an old volume.
pub fn new_pod_name(thread: &str) -> String {
    format!("abide-{thread:.8}-{:.6}", uuid::Uuid::new_v4().simple().to_string())
}

/// The one pod of the StatefulSet with this name.
pub(crate) fn pod_of(stateful_set: &str) -> String {
    format!("{stateful_set}-0")
}

pub(crate) fn is_being_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

pub(crate) fn name_of(object: &Value) -> String {
    object["metadata"]["name"].as_str().unwrap_or_default().into()
}

pub(crate) struct Blueprint<'a> {
    settings: &'a Settings,
    host_id: &'a str,
    /// It has the `metadata` and the `spec` of a pod, with all but its volume and its name.
    pod: Value,
}

impl<'a> Blueprint<'a> {
    pub async fn load(settings: &'a Settings, host_id: &'a str) -> Result<Self> {
        let template = match settings.template.clone() {
            Some(path) => {
                let read = tokio::task::spawn_blocking(move || read_template(&path));
                read.await.map_err(std::io::Error::from)??
            }
            None => json!({}),
        };
        Ok(Self { settings, host_id, pod: complete(template, &settings.image) })
    }

    pub fn digest(&self) -> String {
        format!("{:.16x}", Sha256::digest(self.pod.to_string()))
    }

    fn metadata(&self, name: &str) -> Value {
        json!({"name": name, "labels": self.labels(name)})
    }

    fn labels(&self, name: &str) -> Value {
        json!({"app.kubernetes.io/managed-by": "abide", HOST_LABEL: self.host_id, NAME_LABEL: name})
    }

    pub fn claim(&self, name: &str) -> Value {
        let mut spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": self.settings.storage}}});
        if let Some(class) = &self.settings.storage_class {
            spec["storageClassName"] = json!(class);
        }
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": self.metadata(name), "spec": spec})
    }

    pub fn stateful_set(&self, name: &str) -> Value {
        let spec = json!({
            "replicas": 1,
            "serviceName": name,
            "selector": {"matchLabels": {NAME_LABEL: name}},
            // A change of settings must never end an agent that is at work.
            "updateStrategy": {"type": "OnDelete"},
            "template": self.pod_template(name),
        });
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": self.metadata(name), "spec": spec})
    }

    pub fn pod_template(&self, name: &str) -> Value {
        self.pod_with(name, json!({"name": VOLUME, "persistentVolumeClaim": {"claimName": name}}))
    }

    pub fn check_pod(&self, name: &str) -> Value {
        let mut pod = self.pod_with(name, json!({"name": VOLUME, "emptyDir": {}}));
        let over_at = abide_sys::now_ms() + 1000 * CHECK_LIFE_SECONDS;
        let own = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": pod_of(name), "labels": {CHECK_LABEL: over_at.to_string()}},
            "spec": {"restartPolicy": "Never", "activeDeadlineSeconds": CHECK_LIFE_SECONDS},
        });
        lay_over(&mut pod, own);
        pod
    }

    fn pod_with(&self, name: &str, volume: Value) -> Value {
        let mut pod = self.pod.clone();
        let metadata =
            json!({"labels": self.labels(name), "annotations": {SETTINGS_ANNOTATION: self.digest()}});
        lay_over(&mut pod, json!({"metadata": metadata, "spec": {"volumes": [volume]}}));
        pod
    }
}

/// The file has a pod, or just its `metadata` and `spec`.
fn read_template(path: &Path) -> Result<Value> {
    let wrong = |why: String| {
        let message = format!("cannot use {} as a pod template: {why}", path.display());
        Code::Setup.problem(message, "correct it, or `template` in config.toml")
    };
    let bytes = std::fs::read(path).map_err(|error| wrong(error.to_string()))?;
    parse_template(&bytes).map_err(wrong)
}

fn parse_template(bytes: &[u8]) -> std::result::Result<Value, String> {
    let mut documents = Vec::new();
    for document in serde_norway::Deserializer::from_slice(bytes) {
        let mut yaml = serde_norway::Value::deserialize(document).map_err(|error| error.to_string())?;
        yaml.apply_merge().map_err(|error| error.to_string())?;
        // A file often ends with the line that would begin another document.
        if !yaml.is_null() {
            documents.push(serde_json::to_value(yaml).map_err(|error| error.to_string())?);
        }
    }
    let [file] = &documents[..] else { return Err("it has to hold one Pod".into()) };

    let is_pod =
        file.get("kind").is_none_or(|kind| kind == "Pod") && file.get("spec").is_none_or(Value::is_object);
    let is_known =
        |field: &String| ["apiVersion", "kind", "metadata", "spec", "status"].contains(&field.as_str());
    let has_only_known = file.as_object().is_some_and(|fields| fields.keys().all(is_known));
    let containers = &file["spec"]["containers"];
    let has_good_containers =
        containers.is_null() || containers.as_array().is_some_and(|all| all.iter().all(Value::is_object));
    if !is_pod || !has_only_known || !has_good_containers {
        return Err("it has to be a Pod, with its settings under `spec`".into());
    }
    let metadata =
        json!({"labels": file["metadata"]["labels"], "annotations": file["metadata"]["annotations"]});
    Ok(json!({"metadata": metadata, "spec": file["spec"]}))
}

/// Puts abide's defaults under the template, and what abide depends on over it.
fn complete(template: Value, image: &str) -> Value {
    let mut pod = json!({"spec": {
        "automountServiceAccountToken": false,
        "enableServiceLinks": false,
        "terminationGracePeriodSeconds": 5,
        "securityContext": {
            "runAsUser": USER_ID,
            "runAsGroup": USER_ID,
            "fsGroup": USER_ID,
            // Otherwise each start would change the permissions of every file in the checkout.
            "fsGroupChangePolicy": "OnRootMismatch",
        },
    }});
    lay_over(&mut pod, template);

    let mut containers = pod["spec"]["containers"].as_array().cloned().unwrap_or_default();
    // The agent's is the one of that name, or else the first.
    let position = containers.iter().position(|container| container["name"] == CONTAINER).unwrap_or(0);
    let given = if containers.is_empty() { Value::Null } else { containers.remove(position) };
    containers.insert(0, complete_container(given, image));
    pod["spec"]["containers"] = containers.into();
    pod
}

fn complete_container(given: Value, image: &str) -> Value {
    let mut container = json!({});
    if given["securityContext"].is_null() {
        container["securityContext"] =
            json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    }
    lay_over(&mut container, given);
    let own = json!({
        "name": CONTAINER,
        "image": image,
        "env": [{"name": "HOME", "value": HOME_IN_POD}, {"name": "ABIDE_HOME", "value": ABIDE_HOME_IN_POD}],
        "volumeMounts": [{"name": VOLUME, "mountPath": HOME_IN_POD}],
    });
    lay_over(&mut container, own);
    container["command"] = json!(["sh", "-c", WAIT]);
    container
}

/// Objects are merged field by field, and lists are joined. A null changes nothing.
fn lay_over(under: &mut Value, over: Value) {
    match (under, over) {
        (_, Value::Null) => {}
        (Value::Object(under), Value::Object(over)) => {
            for (field, value) in over {
                lay_over(under.entry(field).or_insert(Value::Null), value);
            }
        }
        (Value::Array(under), Value::Array(over)) => under.extend(over),
        (under, over) => *under = over,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec_from(template: &str) -> Value {
        complete(parse_template(template.as_bytes()).unwrap(), "dev:1")["spec"].take()
    }

    #[test]
    fn by_default_a_pod_runs_as_a_normal_user_with_no_token() {
        let spec = spec_from("kind: Pod");
        assert_eq!(spec["automountServiceAccountToken"], false);
        assert_eq!(spec["securityContext"]["runAsUser"], 1000);
        assert_eq!(spec["containers"][0]["securityContext"]["allowPrivilegeEscalation"], false);
        assert_eq!(spec["containers"][0]["image"], "dev:1");
    }

    #[test]
    fn a_template_changes_the_defaults_and_not_what_abide_depends_on() {
        let spec = spec_from(
            "spec:
               securityContext: {runAsUser: 7}
               containers:
                 - {name: database, image: postgres}
                 - {name: agent, image: other, command: [x], env: [{name: HOME, value: /}], resources: {limits: {cpu: 2}}}",
        );
        assert_eq!(spec["securityContext"]["runAsUser"], 7);
        assert_eq!(spec["securityContext"]["fsGroup"], 1000);
        assert_eq!(spec["containers"][1], json!({"name": "database", "image": "postgres"}));
        let agent = &spec["containers"][0];
        assert_eq!(agent["resources"]["limits"]["cpu"], 2);
        assert_eq!(agent["image"], "dev:1");
        assert_eq!(agent["command"], json!(["sh", "-c", WAIT]));
        assert_eq!(agent["env"][1], json!({"name": "HOME", "value": HOME_IN_POD}), "the later one counts");
    }

    #[test]
    fn a_template_as_people_save_it_is_the_same_as_a_clean_one() {
        let clean = "spec:\n  nodeSelector:\n    size: big\n";
        let saved = [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            format!("---\n{clean}---\n"),
            format!("{clean}status: {{}}\n"),
            r#"{"spec": {"nodeSelector": {"size": "big"}}}"#.into(),
        ];
        for text in saved {
            assert_eq!(spec_from(&text), spec_from(clean), "{text:?}");
        }
    }

    #[test]
    fn what_is_no_pod_is_refused() {
        let wrong = [
            "kind: Deployment",
            "containers: []",
            "spec: {containers: [a]}",
            "spec: 1",
            "- a",
            "a: [",
            "spec: {}\n---\nspec: {}",
        ];
        for text in wrong {
            assert!(parse_template(text.as_bytes()).is_err(), "{text}");
        }
    }
}
