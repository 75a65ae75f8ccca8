//! A thread's pod in Kubernetes: making it, starting and stopping it, removing it, and opening a shell in it.
//!
//! The user's own `kubectl` signs in, as their own `ssh` does for a server. One `kubectl proxy` on a private socket
//! serves all the pods of a cluster, and this crate speaks the API through it. It knows nothing of threads or of
//! the journal: the host says which pod is wanted, and whether its volume may be made.

mod access;
mod api;
mod check_pod;
mod exec;
mod kubectl;
mod objects;
mod pods;
mod starting;

use std::path::PathBuf;

pub use self::api::Cluster;
pub use self::check_pod::CheckPod;
pub use self::exec::Exec;
pub use self::kubectl::{Kubectl, Namespace};
pub use self::objects::{ABIDE_HOME_IN_POD, new_pod_name};
pub use self::pods::Volume;
pub use self::starting::LONG_PATIENCE;

/// What the user has said of a cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub image: String,
    /// The size of each thread's volume, such as `20Gi`.
    pub storage: String,
    pub storage_class: Option<String>,
    /// A file with a pod, in YAML or JSON.
    pub template: Option<PathBuf>,
}
