//! Earlier responses, which spare the forge from sending again what has not changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::http::Response;

/// This is far longer than any wait between polls. What goes is mostly the checks of old commits.
const KEPT_UNUSED_FOR: Duration = Duration::from_secs(6 * 60 * 60);

/// The latest response that had an ETag, for each path.
#[derive(Default)]
pub struct EtagCache(Mutex<HashMap<String, Entry>>);

struct Entry {
    response: Arc<Response>,
    used_at: Instant,
}

impl EtagCache {
    pub fn get(&self, path: &str) -> Option<Arc<Response>> {
        let mut entries = self.0.lock().unwrap();
        let entry = entries.get_mut(path)?;
        entry.used_at = Instant::now();
        Some(entry.response.clone())
    }

    pub fn store(&self, path: &str, response: &Arc<Response>) {
        let mut entries = self.0.lock().unwrap();
        entries.retain(|_, entry| entry.used_at.elapsed() < KEPT_UNUSED_FOR);
        if response.is_success() && response.header("etag").is_some() {
            entries.insert(path.into(), Entry { response: response.clone(), used_at: Instant::now() });
        }
    }
}
