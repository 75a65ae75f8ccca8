//! Much work in a short time, to see what grows with it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::json;

use crate::agent::{self, Turn};
use crate::client::{changes, timed};
use crate::home::Home;
use crate::process::{open_files, peak_mib, pss_mib};
use crate::prose::{ANSWER, PROMPT, Prose};
use crate::table::{self, figure, many};

pub fn import(abide: &Path, scale: usize) {
    let (megabytes, home, mut prose) = (50 * scale, Home::new(abide), Prose::new());
    let dir = home.sandbox.home.join(".claude/projects/project");
    fs::create_dir_all(&dir).unwrap();
    let mut file = BufWriter::new(File::create(dir.join("long.jsonl")).unwrap());
    let (mut written, mut calls) = (0, 0);
    while written < megabytes * 1_000_000 {
        calls += 1;
        let (id, input) = (format!("call{calls}"), json!({"command": "cargo test"}));
        let prompt = (calls % 20 == 1).then(|| ("user", json!(prose.take(PROMPT))));
        let step = [
            ("assistant", json!([{"type": "text", "text": prose.take(PROMPT)}])),
            ("assistant", json!([{"type": "tool_use", "id": id, "name": "Bash", "input": input}])),
            ("user", json!([{"type": "tool_result", "tool_use_id": id, "content": prose.take(4 * ANSWER)}])),
        ];
        for (kind, content) in prompt.into_iter().chain(step) {
            let row = json!({"type": kind, "cwd": "/", "timestamp": "2026-01-01T00:00:00Z", "message": {"content": content}});
            let line = format!("{row}\n");
            written += line.len();
            file.write_all(line.as_bytes()).unwrap();
        }
    }
    drop(file);
    let (host, mut import) =
        (home.host("/api/threads"), home.sandbox.command(&["import", "--all", "--json"]));
    let took = timed(|| {
        let imported: serde_json::Value = serde_json::from_slice(&import.output().unwrap().stdout).unwrap();
        assert!(imported[0]["added"].as_u64() >= Some(2 * calls), "{imported}");
    });
    let measure = format!(
        "Peak memory of importing a transcript of {megabytes} MB, in {}",
        figure(took.as_secs_f64(), "s")
    );
    table::at_most(&measure, "MB", peak_mib(host.pid()) * 1.048_576, 200.0, "200 MB");
}

/// Ten threads at a time have 20 turns each, and are then archived. One client follows them all.
pub fn traffic(abide: &Path, scale: usize) {
    const THREADS: usize = 10;
    const TURNS: usize = 20;
    let (rounds, home, turn) =
        (10 * scale, Home::new(abide), Turn { deltas: 500, calls: 10, ..Turn::default() });
    agent::install(&home);
    let host = home.host("/api/threads");
    let (mut updates, http, mut largest_log) =
        (home.client.events("/api/events", None), home.sandbox.http(), 0);
    let mut round = || {
        let threads = [(); THREADS].map(|()| turn.start(&home.client));
        for number in 1..=TURNS {
            let mut ended = 0;
            while ended < THREADS {
                let update = updates.next().unwrap();
                ended +=
                    changes(&update).filter(|(_, change)| change["response"]["state"] == "completed").count();
            }
            largest_log =
                largest_log.max(home.journal().with_extension("sqlite-wal").metadata().unwrap().len());
            for thread in &threads {
                if number < TURNS {
                    home.client.post(&format!("{thread}/messages"), turn.message());
                } else {
                    assert_eq!(http.call("PATCH", thread, &json!({"archived": true})).status, 200);
                }
            }
        }
        let keepers = home.sandbox.abide_home().join("keepers");
        testkit::eventually("its agents have ended", || keepers.read_dir().unwrap().next().is_none());
        let (memory, files) = (figure(pss_mib(host.pid()), "MiB"), open_files(host.pid()));
        format!("{memory}, {files} files, {}", figure(largest_log as f64 / 1e6, "MB"))
    };
    let last = (0..rounds).map(|_| round()).reduce(|_, last| last).unwrap();
    let turns = rounds * THREADS * TURNS;
    let measure = format!("Memory, open files and largest write-ahead log after {} turns", many(turns));
    table::plain(&measure, &last, "");
}
