//! In a real Kubernetes, with the role that the project ships. Only `cargo xtask lab` runs these, one at a time.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use testkit::cluster::{self, IMAGE, Namespace};
use testkit::model::{Hold, bash, text};
use testkit::{Agent, Sandbox, eventually};

use super::moving::{DESCRIBE_FILES, MAKE_A_MESS};
use super::{dir_of, ending, is_unreachable, sh, with_project};
use crate::{ABIDE, says};

/// Its first run never ends, and any later one does at once.
const LONG_COMMAND: &str = "test -e ~/.began || { touch ~/.began; sleep 9999; }";

/// The node is emulated, and takes a minute to be sent a debug build with its symbols.
static STRIPPED_ABIDE: LazyLock<PathBuf> = LazyLock::new(|| {
    let stripped = PathBuf::from(ABIDE).with_extension("stripped");
    assert!(Command::new("strip").arg(ABIDE).arg("-o").arg(&stripped).status().unwrap().success());
    stripped
});

struct Lab {
    near: Sandbox,
    namespace: Namespace,
}

impl Lab {
    fn new(name: &str) -> Self {
        let near = with_project(Sandbox::in_this_network(ABIDE, Agent::Claude));
        let lab = Self { namespace: Namespace::new(&near, name), near };
        lab.configure(|table| table);
        lab
    }

    fn configure(&self, change: impl FnOnce(String) -> String) {
        let table = format!("{}binary = '{}'\n", self.namespace.table(), STRIPPED_ABIDE.display());
        self.near.configure(&change(table));
    }

    fn start(&self, prompt: &str) -> String {
        self.near.ok(&["run", "--detach", "--on", "cluster", "--mode", "full", prompt])
    }

    fn pod_of(&self, thread: &str) -> String {
        let claims = self.names("persistentvolumeclaims");
        format!("{}-0", claims.iter().find(|name| name.contains(&thread[..8])).unwrap())
    }

    /// Runs a script in the thread's checkout.
    fn sh(&self, thread: &str, script: &str) -> String {
        let script = format!("cd {}; {script}", dir_of(&self.near, thread).display());
        self.namespace.kubectl(&["exec", &self.pod_of(thread), "--", "sh", "-ec", &script])
    }

    fn names(&self, kinds: &str) -> Vec<String> {
        let objects = self.namespace.objects(kinds);
        objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap().into()).collect()
    }

    fn await_long_command(&self, thread: &str) {
        self.near.until(thread, |thread| crate::items(thread).any(|item| item["state"] == "running"));
        self.sh(thread, "until test -e ~/.began; do sleep 0.2; done");
    }

    fn await_none(&self, kinds: &str) {
        let kinds = kinds.split(',').flat_map(|kind| self.namespace.objects(kind));
        let names: Vec<String> = kinds.map(|object| name_with_kind(&object)).collect();
        for name in names {
            self.namespace.kubectl(&["wait", "--for=delete", "--timeout=5m", &name]);
        }
    }

    fn await_nothing_left(&self) {
        self.await_none(EVERYTHING);
        assert_eq!(self.names(EVERYTHING), [""; 0]);
    }

    fn await_reason(&self, thread: &str, reason: &str) {
        self.near.until(thread, |thread| {
            thread["unreachable"]["why"].as_str().is_some_and(|why| why.contains(reason))
        });
    }
}

const EVERYTHING: &str = "statefulsets,pods,persistentvolumeclaims,controllerrevisions";

fn name_with_kind(object: &Value) -> String {
    format!("{}/{}", object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap())
}

#[test]
#[ignore = "needs a cluster"]
fn a_thread_outlives_its_pod_scales_to_zero_and_back_and_leaves_nothing_behind() {
    let lab = Lab::new("life");
    let Lab { near, namespace } = &lab;
    let commit = "echo two > a; git commit -qam second";
    near.model
        .replies([bash(commit)])
        .replies([bash(LONG_COMMAND)])
        .replies([text("The leak is by the chimney.")]);
    let thread = &lab.start("find the leak");
    near.until(thread, |thread| crate::items(thread).any(|item| item["title"] == LONG_COMMAND));
    lab.await_long_command(thread);
    assert_eq!(lab.sh(thread, "id -u; ls /var/run/secrets 2>/dev/null || echo no token"), "1000\nno token");

    namespace.kubectl(&["delete", "pod", &lab.pod_of(thread)]);
    let expected = [
        "> find the leak",
        &format!("tool: {commit} [completed]"),
        &format!("tool: {LONG_COMMAND} [interrupted]"),
        "restart: Continued after machine restart",
        "message: The leak is by the chimney.",
        "= completed",
    ];
    assert_eq!(ending(near, thread), expected);
    assert_eq!(sh(near, ".", &format!("git log -1 --format='%s %an' abide/{}", &thread[..8])), "second Dev");
    assert!(near.ok(&["machines"]).lines().nth(1).unwrap().ends_with("claude"));

    // An idle agent would be ended after a quarter of an hour.
    lab.sh(thread, &format!("kill {}", near.agent_pid(thread)));
    lab.await_none("pods");
    assert!(near.ok(&["diff", thread]).contains("+two"));
    assert_eq!(namespace.objects("statefulsets")[0]["spec"]["replicas"], 0, "looking starts no pod");
    namespace.kubectl(&["patch", "secret", "sign-in", r#"--patch={"stringData": {"ADDED": "rotated"}}"#]);
    near.model.replies([bash("cat a; echo $ADDED")]).replies([text("Back.")]);
    assert_eq!(near.ok(&["send", thread, "go on"]), "Back.");
    let conversation = near.model.last().conversation();
    assert!(conversation.contains("by the chimney") && !conversation.contains("recap"), "{conversation}");
    assert!(near.model.last().news().contains("two\nrotated"), "{}", near.model.last().news());

    let volume = lab.names("persistentvolumeclaims").remove(0);
    near.abide(&["archive", thread]).fails(0, &["Kept the worktree", &volume]);
    sh(near, ".", &format!("git merge -q abide/{}", &thread[..8]));
    lab.sh(thread, "echo idea > ~/notes");
    near.abide(&["archive", thread]).fails(0, &["Kept the files", &volume, "/home/abide/notes"]);
    namespace.kubectl(&["exec", &lab.pod_of(thread), "--", "rm", "/home/abide/notes"]);
    near.ok(&["archive", thread]);
    lab.await_nothing_left();

    near.model.replies([bash("git log -1 --format=%s")]).replies([text("Anew.")]);
    assert_eq!(near.ok(&["send", thread, "once more"]), "Anew.");
    let conversation = near.model.last().conversation();
    assert!(conversation.contains("by the chimney") && !conversation.contains("recap"), "{conversation}");
    assert!(near.model.last().news().contains("second"));

    near.crash_at("pod-removed", "");
    near.abide(&["delete", thread, "--yes"]);
    eventually("the host has died", || near.has_crashed_at("pod-removed"));
    eventually("the thread is gone", || near.abide(&["show", thread]).code == 1);
    lab.await_nothing_left();
}

#[test]
#[ignore = "needs a cluster"]
fn a_thread_goes_on_after_its_node_has_lost_power() {
    let lab = Lab::new("power");
    let near = &lab.near;
    near.model.replies([bash("echo two > a")]).replies([text("The leak is by the chimney.")]);
    let thread = &lab.start("find the leak");
    near.ok(&["wait", thread]);
    near.model.replies([bash(LONG_COMMAND)]).replies([bash("cat a")]).replies([text("Mended.")]);
    near.ok(&["send", thread, "--detach", "mend it"]);
    lab.await_long_command(thread);
    let pods = lab.namespace.objects("pods");

    cluster::cut_power();
    lab.await_reason(thread, "its node does not answer");
    assert_eq!(lab.namespace.objects("pods")[0]["metadata"]["uid"], pods[0]["metadata"]["uid"]);
    cluster::switch_on();

    let expected = [
        "> mend it",
        &format!("tool: {LONG_COMMAND} [interrupted]"),
        "restart: Continued after machine restart",
        "tool: cat a [completed]",
        "message: Mended.",
        "= completed",
    ];
    assert_eq!(ending(near, thread)[4..], expected);
    let last = near.model.last();
    assert!(last.conversation().contains("by the chimney"), "{}", last.conversation());
    assert!(last.news().contains("two"), "{}", last.news());

    near.ok(&["host", "stop"]);
    lab.await_none("pods");
}

#[test]
#[ignore = "needs a cluster"]
fn a_thread_moves_into_a_pod_and_goes_on_in_another_once_its_volume_is_lost() {
    let lab = Lab::new("move");
    let Lab { near, namespace } = &lab;
    let hold = Hold::default();
    near.model
        .replies([text("The leak is by the chimney "), hold.step()])
        .replies([text("It needs a tile.")]);
    let thread = &near.start("find the leak");
    near.until(thread, says("chimney"));
    sh(near, ".", MAKE_A_MESS);
    let files = sh(near, ".", DESCRIBE_FILES);

    near.ok(&["move", thread, "--to", "cluster", "--yes"]);
    assert_eq!(
        ending(near, thread)[2..],
        ["restart: Continued on cluster", "message: It needs a tile.", "= completed"]
    );
    assert_eq!(lab.sh(thread, DESCRIBE_FILES), files);
    assert_eq!(lab.names("pods"), [lab.pod_of(thread)]);
    near.abide(&["move", thread, "--to", "cluster"]).fails(1, &["already"]);

    // The host would otherwise make the pod again before the claim is gone.
    near.kill_host();
    namespace.kubectl(&["delete", "statefulsets,persistentvolumeclaims", "--all"]);
    near.model.replies([text("Mended.")]);
    near.ok(&["send", thread, "--detach", "mend it"]);
    lab.await_reason(thread, "the cluster has no volume");
    assert_eq!(lab.names("persistentvolumeclaims"), [""; 0], "no empty volume is put in its place");

    near.ok(&["move", thread, "--to", "cluster", "--abandon", "--yes"]);
    assert_eq!(near.ok(&["wait", thread]), "Mended.");
    assert!(near.model.last().conversation().contains("It needs a tile"));
    assert_eq!(lab.sh(thread, DESCRIBE_FILES), files);

    // Its checkout has changes, so the volume is kept, and is all that is left to say where they are.
    let volume = lab.names("persistentvolumeclaims").remove(0);
    near.abide(&["delete", thread, "--yes"]).fails(0, &[&volume]);
    assert!(near.ok(&["machines"]).contains(&format!("volumes that no thread is on: {volume}")));
    near.kill_host();
    near.ok(&["host", "start"]);
    lab.await_none("pods");
    assert_eq!(lab.names("persistentvolumeclaims"), [volume]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_pod_that_cannot_start_shows_why_and_starts_when_it_can() {
    let lab = Lab::new("stuck");
    let Lab { near, namespace } = &lab;
    let template = near.read("../pod.yaml");
    near.write("../pod.yaml", &format!("{template}      resources: {{requests: {{cpu: 100}}}}\n"));
    let unwanted = &lab.start("never mind");
    lab.await_reason(unwanted, "Insufficient cpu");
    near.ok(&["delete", unwanted, "--yes"]);
    assert_eq!(near.abide(&["show", unwanted]).code, 1);
    lab.await_nothing_left();

    near.write("../pod.yaml", &template);
    lab.configure(|table| table.replace(IMAGE, "localhost/missing:1"));
    namespace.kubectl(&["create", "quota", "none", "--hard=pods=0"]);
    near.model.replies([text("Started.")]);
    let thread = &lab.start("go");
    lab.await_reason(thread, "exceeded quota");
    namespace.kubectl(&["delete", "quota", "none"]);
    lab.await_reason(thread, "localhost/missing:1");
    lab.configure(|table| table);
    assert_eq!(ending(near, thread), ["> go", "message: Started.", "= completed"]);
    assert!(!is_unreachable(&near.show(thread)));
}

#[test]
#[ignore = "needs a cluster"]
fn each_mistake_in_the_set_up_is_named_and_changes_nothing() {
    let lab = Lab::new("mistakes");
    let Lab { near, namespace } = &lab;
    let refuses = |words: &[&str]| near.abide(&["run", "--on", "cluster", "go"]).fails(1, words);
    let with_file = |path: &str, change: &dyn Fn(&str) -> String, words: &[&str]| {
        let good = near.read(path);
        near.write(path, &change(&good));
        refuses(words);
        near.write(path, &good);
    };
    let kubeconfig = "../.kube/config";
    with_file(kubeconfig, &|_| "{".into(), &["cannot use your kubeconfig", "kubectl get pods"]);
    with_file(kubeconfig, &|good| good.replace(":6443", ":6444"), &["does not answer", "connection refused"]);
    with_file(
        kubeconfig,
        &|good| good.replace("\"token\":\"", "\"token\":\"x"),
        &["does not accept your sign-in"],
    );
    with_file(
        "../pod.yaml",
        &|good| good.replace("envFrom", "envForm"),
        &["unknown field", "envForm", "template"],
    );
    with_file("../pod.yaml", &|_| "spec: [".into(), &["pod.yaml", "line"]);
    let config = "../abide/config.toml";
    with_file(config, &|good| good.replace("image", "context = 'work', image"), &["context", "work"]);
    with_file(
        config,
        &|good| good.replace("image", "storage = 'lots', image"),
        &["quantities", "config.toml"],
    );
    with_file(
        config,
        &|good| good.replace("image", "namespace = 'default', image"),
        &["in the namespace default"],
    );
    near.abide(&["run", "--dir", "cluster:code", "go"]).fails(2, &["is a cluster", "--on cluster"]);
    let mut with_own_kubeconfig = near.command(&["run", "--on", "cluster", "go"]);
    testkit::Running::start(with_own_kubeconfig.env("KUBECONFIG", "/other"))
        .finish()
        .fails(1, &["another KUBECONFIG"]);

    assert!(near.abide(&["doctor"]).stdout.contains("answers, and has claude"));
    namespace.kubectl(&[
        "patch",
        "role",
        "abide",
        "--type=json",
        r#"--patch=[{"op": "remove", "path": "/rules/3"}]"#,
    ]);
    refuses(&["you may not get pods/exec, create pods/exec", "deploy/role.yaml"]);
    assert_eq!(near.ok(&["list", "--json"]), "[]");
    lab.await_nothing_left();
}

#[test]
#[ignore = "needs a cluster"]
fn a_fork_shares_the_pod_and_gets_its_own_work_back_on_a_new_volume() {
    let lab = Lab::new("fork");
    let near = &lab.near;
    near.model.replies([text("One.")]);
    let thread = &lab.start("go");
    near.ok(&["wait", thread]);
    near.model.replies([bash("echo two > a; git commit -qam second")]).replies([text("Two.")]);
    let fork = &near.ok(&["fork", thread, "--detach", "another way"]);
    near.ok(&["wait", fork]);

    // The fork's agent still runs there, so the pod is left for the fork's own archiving.
    near.ok(&["archive", thread]);
    let forks_file = dir_of(near, fork).join("a").display().to_string();
    assert_eq!(lab.namespace.kubectl(&["exec", &lab.pod_of(thread), "--", "cat", &forks_file]), "two");
    sh(near, ".", &format!("git merge -q abide/{}", &fork[..8]));
    near.ok(&["archive", fork]);
    lab.await_nothing_left();
    near.model.replies([bash("git status --short; cat a")]).replies([text("Three.")]);
    near.ok(&["send", fork, "go on"]);
    let shown = near.show(fork);
    assert_eq!(crate::items(&shown).filter(|item| item["kind"] == "tool").last().unwrap()["output"], "two");
}
