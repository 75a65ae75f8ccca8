//! A short-lived pod with no volume, in which the image's agents can be tried before a thread depends on them.

use std::sync::Arc;

use abide_core::problem::{Problem, Result};

use crate::Settings;
use crate::api::{Cluster, Kind};
use crate::exec::Exec;
use crate::objects::{Blueprint, CHECK_LABEL, name_of, new_pod_name, pod_of};
use crate::starting::LONG_PATIENCE;

pub struct CheckPod {
    cluster: Arc<Cluster>,
    name: String,
    is_removed: bool,
}

impl CheckPod {
    /// The pod has yet to start.
    pub async fn make(cluster: Arc<Cluster>, settings: &Settings) -> Result<Self> {
        cluster.remove_old_check_pods().await?;
        let name = new_pod_name("check");
        let object = Blueprint::load(settings, &cluster.host_id).await?.check_pod(&name);
        cluster.create(Kind::Pod, &object).await?;
        Ok(Self { cluster, name, is_removed: false })
    }

    pub async fn open_shell(&self) -> Result<Exec> {
        // The usual hint is for a pod that stays.
        let hint = "correct the machine's image or template, or try again when the cluster has room".into();
        self.cluster
            .until_running(&self.name, LONG_PATIENCE)
            .await
            .map_err(|problem| Problem { hint, ..problem })?;
        self.cluster.open_shell(&self.name).await
    }

    /// If this fails, the pod ends by itself.
    pub async fn remove(mut self) {
        let _ = self.cluster.delete(Kind::Pod, &pod_of(&self.name)).await;
        self.is_removed = true;
    }
}

/// The user may have stopped waiting.
impl Drop for CheckPod {
    fn drop(&mut self) {
        if !self.is_removed {
            let cluster = Arc::clone(&self.cluster);
            let pod = pod_of(&self.name);
            tokio::spawn(async move { cluster.delete(Kind::Pod, &pod).await });
        }
    }
}

impl Cluster {
    /// Removes those that are left of a process that was killed.
    pub async fn remove_old_check_pods(&self) -> Result<()> {
        for pod in self.list(Kind::Pod, &format!("{},{CHECK_LABEL}", self.own_objects())).await? {
            let over_at =
                pod["metadata"]["labels"][CHECK_LABEL].as_str().and_then(|time| time.parse::<i64>().ok());
            if over_at.is_some_and(|over_at| over_at < abide_sys::now_ms()) {
                self.delete(Kind::Pod, &name_of(&pod)).await?;
            }
        }
        Ok(())
    }
}
