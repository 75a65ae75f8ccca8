//! The real agents, installed from npm at the versions in `agents/package-lock.json`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::Sandbox;

const MANIFEST: &str = include_str!("../agents/package.json");
const LOCK: &str = include_str!("../agents/package-lock.json");

/// Installs them if they are not there yet. A test that cannot get its agent fails; none is skipped.
pub fn install() -> &'static Path {
    static DIR: LazyLock<PathBuf> = LazyLock::new(|| {
        let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/agents");
        fs::create_dir_all(&dir).unwrap();
        let lock = File::create(dir.join("lock")).unwrap();
        lock.lock().unwrap();
        if fs::read_to_string(dir.join("installed")).ok().as_deref() != Some(LOCK) {
            fs::write(dir.join("package.json"), MANIFEST).unwrap();
            fs::write(dir.join("package-lock.json"), LOCK).unwrap();
            // No install script runs, so no agent's code ever does outside a sandbox.
            let mut npm = Command::new("npm");
            npm.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&dir);
            let output = npm.output().expect("the tests need Node.js and npm, to install the real agents");
            assert!(output.status.success(), "npm ci failed: {}", String::from_utf8_lossy(&output.stderr));
            fs::write(dir.join("installed"), LOCK).unwrap();
        }
        dir.canonicalize().unwrap()
    });
    &DIR
}

/// Two agents need Node.js, wherever this machine has it.
pub(crate) fn node() -> &'static Path {
    static NODE: LazyLock<PathBuf> = LazyLock::new(|| {
        let said = Command::new("node").args(["-p", "process.execPath"]).output().unwrap();
        String::from_utf8(said.stdout).unwrap().trim_end().into()
    });
    &NODE
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    OpenCode,
    Gemini,
}

impl Agent {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// What npm would put on the `PATH`. Codex and Gemini CLI have launchers, which users run too.
    pub fn program(self) -> PathBuf {
        let modules = install().join("node_modules");
        // The package for this platform has the program that an install script would have linked.
        let native = |dir: PathBuf, start: &str, program: &str| {
            let packages = fs::read_dir(dir)
                .unwrap()
                .flatten()
                .filter(|package| package.file_name().to_string_lossy().starts_with(start));
            let programs =
                packages.map(|package| package.path()).filter(|package| package.join(program).is_file());
            programs.min().expect("npm installed no such agent for this platform").join(program)
        };
        match self {
            Agent::Claude => native(modules.join("@anthropic-ai"), "claude-code-", "claude"),
            Agent::Codex => modules.join(".bin/codex"),
            Agent::OpenCode => native(
                modules,
                if cfg!(target_os = "linux") { "opencode-linux" } else { "opencode-darwin" },
                "bin/opencode",
            ),
            Agent::Gemini => modules.join(".bin/gemini"),
        }
    }

    /// Points it at the stand-in and at nothing else. Returns the variables for that.
    pub(crate) fn seal(self, sandbox: &Sandbox) -> Vec<(String, String)> {
        let (url, key) = (&sandbox.model.url, "sk-dummy-0123456789");
        let (variables, switches): (&[(&str, &str)], &[&str]) = match self {
            Agent::Claude => (
                &[("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", key)],
                &["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"],
            ),
            Agent::Codex => {
                sandbox.write("../.codex/config.toml", &CODEX_CONFIG.replace("URL", url));
                (&[("STAND_IN_API_KEY", key)], &[])
            }
            Agent::OpenCode => {
                let model = json!({"tool_call": true, "attachment": true, "modalities": {"input": ["text", "image"], "output": ["text"]},
                    "limit": {"context": 1_000_000, "output": 10_000}, "variants": {"high": {"reasoningEffort": "high"}}});
                let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{url}/v1"), "apiKey": key}, "models": {"one": model, "two": model}});
                let config = json!({
                    "autoupdate": false, "share": "disabled", "lsp": false, "formatter": false,
                    "model": "stand-in/one", "enabled_providers": ["stand-in"], "provider": {"stand-in": provider},
                });
                sandbox.write("../.config/opencode/opencode.json", &config.to_string());
                (
                    &[("npm_config_offline", "true")],
                    &[
                        "OPENCODE_PURE",
                        "OPENCODE_DISABLE_AUTOUPDATE",
                        "OPENCODE_DISABLE_MODELS_FETCH",
                        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
                        "OPENCODE_DISABLE_LSP_DOWNLOAD",
                    ],
                )
            }
            Agent::Gemini => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
                    "general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
                });
                sandbox.write("../.gemini/settings.json", &settings.to_string());
                (&[("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", key)], &[])
            }
        };
        let switches = switches.iter().map(|&name| (name, "1"));
        variables.iter().copied().chain(switches).map(|(name, value)| (name.into(), value.into())).collect()
    }
}

const CODEX_CONFIG: &str = r#"model = "gpt-6.3-astra"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
# Its sandbox makes an empty .git in each directory that it may write to, and a kill leaves that behind.
sandbox_workspace_write.exclude_slash_tmp = true
features = { plugins = false, apps = false }

[model_providers.stand-in]
name = "stand-in"
base_url = "URL/v1"
env_key = "STAND_IN_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"#;
