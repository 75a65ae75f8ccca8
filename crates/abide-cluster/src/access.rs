//! Finding out, before anything is made, whether the cluster would let a thread work there.

use abide_core::problem::{Code, Result};
use futures_util::future::try_join_all;
use hyper::Method;
use serde_json::json;

use crate::Settings;
use crate::api::{Cluster, HINT_AT_ROLE, Kind};
use crate::objects::{Blueprint, new_pod_name};

/// These are the rules of `deploy/role.yaml`: a group, a resource and its verbs.
const NEEDED: [(&str, &str, &[&str]); 5] = [
    ("apps", "statefulsets", &["get", "list", "create", "patch", "delete"]),
    ("", "persistentvolumeclaims", &["get", "list", "create", "patch", "delete"]),
    ("", "pods", &["list", "watch", "create", "delete"]),
    ("", "pods/exec", &["get", "create"]),
    ("", "events", &["list"]),
];

impl Cluster {
    /// It makes nothing. A cluster that only lacks room passes, since a pod starts there when it can.
    pub async fn check(&self, settings: &Settings) -> Result<()> {
        let blueprint = Blueprint::load(settings, &self.host_id).await?;
        self.check_permissions().await?;
        let name = new_pod_name("trial");
        let claim = blueprint.claim(&name);
        let stateful_set = blueprint.stateful_set(&name);
        let (claim, stateful_set) =
            tokio::join!(self.try_out(Kind::Claim, &claim), self.try_out(Kind::StatefulSet, &stateful_set));
        stateful_set?;
        match claim {
            Err(problem) if !problem.message.contains("exceeded quota") => Err(problem),
            _ => Ok(()),
        }
    }

    async fn check_permissions(&self) -> Result<()> {
        // A cluster hangs up on a wrong sign-in, so requests that were made at once would not all be told why.
        self.call(Method::GET, "/api", None).await?;
        let mut reviews = Vec::new();
        for (group, resource, verbs) in NEEDED {
            reviews.extend(verbs.iter().map(|verb| self.unless_allowed(group, resource, verb)));
        }
        let missing: Vec<String> = try_join_all(reviews).await?.into_iter().flatten().collect();
        if missing.is_empty() {
            return Ok(());
        }
        let message = format!("in the namespace {}, you may not {}", self.namespace.name, missing.join(", "));
        Err(Code::Setup.problem(message, HINT_AT_ROLE))
    }

    /// Names the permission if the user lacks it.
    async fn unless_allowed(&self, group: &str, resource: &str, verb: &str) -> Result<Option<String>> {
        let (plural, part) = resource.split_once('/').unwrap_or((resource, ""));
        let attributes = json!({
            "namespace": self.namespace.name, "group": group, "resource": plural, "subresource": part, "verb": verb,
        });
        let review = json!({"spec": {"resourceAttributes": attributes}});
        let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
        let answer = self.call(Method::POST, path, Some(&review)).await?;
        Ok((answer["status"]["allowed"] != true).then(|| format!("{verb} {resource}")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_role_that_is_shipped_gives_just_what_is_needed() {
        let (role, _) = include_str!("../../../deploy/role.yaml").split_once("\n---").unwrap();
        let role: Value = serde_norway::from_str(role).unwrap();
        let rule =
            |(group, resource, verbs)| json!({"apiGroups": [group], "resources": [resource], "verbs": verbs});
        assert_eq!(role["rules"], json!(NEEDED.map(rule)));
    }
}
