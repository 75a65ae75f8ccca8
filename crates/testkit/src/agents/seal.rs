//! Each agent's settings for using the stand-in and nothing else. Each function writes the agent's files
//! in `home`, and returns its variables.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;

pub type Variables = BTreeMap<String, String>;

const DUMMY_KEY: &str = "sk-dummy-0123456789";

pub fn claude(model_url: &str) -> Variables {
    variables(&[
        ("ANTHROPIC_BASE_URL", model_url),
        ("ANTHROPIC_API_KEY", DUMMY_KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
        ("DISABLE_TELEMETRY", "1"),
    ])
}

pub fn codex(home: &Path, model_url: &str) -> Variables {
    write(&home.join(".codex/config.toml"), &CODEX_CONFIG.replace("URL", model_url));
    variables(&[("STAND_IN_API_KEY", DUMMY_KEY)])
}

pub fn opencode(home: &Path, model_url: &str) -> Variables {
    let model = json!({
        "tool_call": true,
        "attachment": true,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 1_000_000, "output": 10_000},
        "variants": {"high": {"reasoningEffort": "high"}},
    });
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": format!("{model_url}/v1"), "apiKey": DUMMY_KEY},
        "models": {"one": model, "two": model},
    });
    let config = json!({
        "autoupdate": false,
        "share": "disabled",
        "lsp": false,
        "formatter": false,
        "model": "stand-in/one",
        "enabled_providers": ["stand-in"],
        "provider": {"stand-in": provider},
    });
    write(&home.join(".config/opencode/opencode.json"), &config.to_string());
    variables(&[
        ("npm_config_offline", "true"),
        ("OPENCODE_PURE", "1"),
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
    ])
}

pub fn gemini(home: &Path, model_url: &str) -> Variables {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-pro"},
        "general": {"enableAutoUpdate": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
    });
    write(&home.join(".gemini/settings.json"), &settings.to_string());
    variables(&[("GOOGLE_GEMINI_BASE_URL", model_url), ("GEMINI_API_KEY", DUMMY_KEY)])
}

fn variables(pairs: &[(&str, &str)]) -> Variables {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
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
