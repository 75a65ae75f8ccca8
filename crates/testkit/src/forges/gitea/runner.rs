//! A runner for Gitea Actions that runs nothing. It takes a job, and reports what the test tells it to.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::eventually;
use crate::http::Http;

pub struct Runner(Http);

impl Runner {
    pub(super) fn register(address: &str, registration_token: &Value, label: &str) -> Self {
        let unknown = Self(Http { address: address.into(), headers: vec![("Host".into(), address.into())] });
        let reply = unknown
            .call("Register", json!({"name": "runner", "token": registration_token, "labels": [label]}));
        let text = |name: &str| reply["runner"][name].as_str().unwrap();
        Self(unknown.0.with("x-runner-uuid", text("uuid")).with("x-runner-token", text("token")))
    }

    /// Waits for a job, and fails it. Its log is one line, which is what `log` makes of the job's name.
    pub fn fail_next_job(&self, log: impl FnOnce(&str) -> String) {
        let mut task = Value::Null;
        eventually("Gitea has a job", || {
            task = self.call("FetchTask", json!({}))["task"].take();
            !task.is_null()
        });
        let now = Timestamp::now().to_string();
        let row = json!({"time": now, "content": log(task["context"]["job"].as_str().unwrap())});
        self.call("UpdateLog", json!({"taskId": task["id"], "rows": [row], "noMore": true}));
        self.call(
            "UpdateTask",
            json!({"state": {"id": task["id"], "result": "RESULT_FAILURE", "stoppedAt": now}}),
        );
    }

    #[track_caller]
    fn call(&self, method: &str, body: Value) -> Value {
        let reply = self.0.call("POST", &format!("/api/actions/runner.v1.RunnerService/{method}"), &body);
        assert_eq!(reply.status, 200, "{method}: {reply:?}");
        reply.body
    }
}
