//! Searching the text of threads.

use serde_json::json;

use super::runs;
use crate::trusting_sandbox;

#[test]
fn what_people_type_finds_what_they_mean_and_nothing_is_syntax() {
    let sandbox = trusting_sandbox();
    let filler = "filler ".repeat(500);
    let command = format!("printf '{filler} \\033[31mparseHTTPHeader\\033[0m in src/net/http_client.rs:12'");
    runs(&sandbox, &command);
    let thread = sandbox.start("Cafe\u{301} Straße 東京都に行く \"don't\" panic ΟΔΟΣ 🦀");
    sandbox.ok(&["wait", &thread]);

    let found = |text: &str| {
        let hits = sandbox.json(&["search", "--json", "--", text]);
        let mut matches = Vec::new();
        for hit in hits.as_array().unwrap() {
            assert_eq!(hit["thread"], thread);
            matches.push(hit["matched"].as_str().unwrap());
        }
        matches.join("|")
    };
    for (text, matched) in [
        ("CAFE", "Café"),
        ("café", "Café"),
        ("strasse", "Straße"),
        ("οδός", "ΟΔΟΣ"),
        ("京都", "京都"),
        ("都京", ""),
        ("🦀", "🦀"),
        ("don't", "don't"),
        ("\"don’t panic", "don't\" panic"),
        ("\"panic don't\"", ""),
        ("parsehttpheader", "parseHTTPHeader"),
        ("HttpHeader", "HTTPHeader"),
        ("parseHT", "parseHTTPHeader"),
        ("net/http_client.rs", "net/http_client.rs"),
        ("client missing", ""),
        ("done", "Done"),
    ] {
        assert_eq!(found(text), matched, "{text}");
    }
    for text in ["", "\"", "*", "(", "a AND", "NOT x", "NEAR(a b)", "words:x", "^-+", "'; --", "\u{301}"] {
        assert_eq!(found(text), "", "{text}");
    }
    assert!(sandbox.ok(&["search", "http_client"]).contains("src/net/http_client.rs:12"));
}

#[test]
fn a_thread_is_found_by_the_title_that_it_has_now() {
    let sandbox = trusting_sandbox();
    let thread = &sandbox.ok(&["run", "--detach", "--agent", "demo", "go"]);
    let hits = |text: &str| sandbox.json(&["search", "--json", text]);

    sandbox.ok(&["rename", thread, "Quarterly Überblick"]);
    assert_eq!(hits("uberblick quarterly")[0]["thread"], *thread);
    assert_eq!(hits("quart")[0]["snippet"], "Quarterly Überblick");
    assert_eq!(hits("quarterly zebra"), json!([]));

    sandbox.ok(&["rename", thread, "Annual"]);
    assert_eq!(hits("quarterly"), json!([]));

    let other = &sandbox.ok(&["run", "--detach", "--agent", "demo", "the annual report"]);
    sandbox.ok(&["rename", other, "Annual too"]);
    let page = sandbox.json(&["search", "--json", "--limit", "2", "annual"]);
    assert_eq!(page[1]["snippet"], "the annual report");
}

#[test]
fn coloured_output_is_searched_and_shown_as_plain_text() {
    let sandbox = trusting_sandbox();
    runs(
        &sandbox,
        r"printf '\033[1;32mok\033(B\033[m re\033[01;31m\033[Kconnect\033[m\033[Ked \033]8;;file:///a\007twice\033]8;;\007'",
    );
    sandbox.ok(&["run", "go"]);

    for text in ["twice", "reconnected"] {
        let hits = sandbox.json(&["search", "--json", text]);
        let snippet = hits[0]["snippet"].as_str().unwrap_or_default();
        assert!(snippet.ends_with(" ok reconnected twice"), "{text}: {hits:#}");
    }
}
