//! What must not depend on how much is stored.

use std::fs;
use std::path::Path;

use simulator::Scribe;
use testkit::model::text;

use crate::home::{Home, talk};
use crate::peer::{self, Peer};
use crate::prose::{ANSWER, PROMPT, Prose};
use crate::table::{self, figure, many, median_ms};

const MESSAGES: usize = 1000;

/// Words of every frequency, a phrase, a path, a start of a word, and two that never meet.
const QUERIES: [&str; 7] =
    ["the", "keeper+journal", "xylophone", "%22the+same+turn%22", "src/rules.rs", "contin", "self+xylophone"];

pub fn pages_and_disk(abide: &Path, scale: usize) {
    let (messages, home) = (MESSAGES * scale, Home::new(abide));
    let thread = home.write(|engine| talk(engine, 0, messages, &mut Prose::new()));
    let megabytes = home.journal().metadata().unwrap().len() as f64 / 1e6;
    let host = home.host("/api/threads");
    // Fifty messages, of which the prompts are no items.
    let page = home.client.cost_ms(&format!("{thread}?limit=25"));
    drop(host);
    let pages = format!("Newest 50 of {} messages", many(messages));
    let disk = format!("Database for those, {} MB of text", (messages * (PROMPT + ANSWER) / 2) as f64 / 1e6);
    // The peer sends its model the whole conversation for each turn, and ten times as much is past any model's context.
    if scale == 1 {
        let (peers_page, peers_megabytes) = peers(abide);
        table::beside(&pages, "ms", page, peers_page, 5.0);
        table::beside(&disk, "MB", megabytes, peers_megabytes, 3.0);
    } else {
        table::plain(&pages, &figure(page, "ms"), "not run");
        table::plain(&disk, &figure(megabytes, "MB"), "not run");
    }
    long_thread(abide, 100_000 * scale);
}

fn peers(abide: &Path) -> (f64, f64) {
    let (sandbox, mut prose) = (peer::sandbox(abide), Prose::new());
    let peer = Peer::start(&sandbox);
    let session = peer.session();
    for _ in 0..MESSAGES / 2 {
        let prompt = prose.take(PROMPT).to_owned();
        sandbox.model.replies([text(prose.take(ANSWER))]);
        peer.prompt(&session, &prompt);
    }
    assert_eq!(peer.client.get(&format!("{session}/message")).as_array().unwrap().len(), MESSAGES);
    drop(peer);
    let megabytes = peer::database_bytes(&sandbox) as f64 / 1e6;
    (Peer::start(&sandbox).client.cost_ms(&format!("{session}/message?limit=50")), megabytes)
}

fn long_thread(abide: &Path, items: usize) {
    let (home, mut prose) = (Home::new(abide), Prose::new());
    let threads = [1000, items].map(|items| {
        home.write(|engine| {
            let mut scribe = Scribe::begin(engine, items, "Is there a xylophone?");
            for _ in 0..items / 1000 {
                (0..500)
                    .for_each(|_| _ = scribe.say(prose.take(PROMPT)).run("cargo test", prose.take(ANSWER)));
                scribe.commit();
            }
            scribe.end_turn().die();
            format!("/api/threads/{}?limit=50", scribe.id)
        })
    });
    let _host = home.host("/api/threads");
    let [short, long] = threads.map(|thread| home.client.cost_ms(&thread));
    let why = format!("1.5 times the {} of 1,000", figure(short, "ms"));
    table::at_most(&format!("Newest 50 of {} items", many(items)), "ms", long, 1.5 * short, &why);

    let costs = QUERIES.map(|query| home.client.cost_ms(&format!("/api/search?q={query}")));
    assert_eq!(home.client.get("/api/search?q=the").as_array().unwrap().len(), 50);
    let slowest = costs.into_iter().fold(0.0, f64::max);
    table::at_most("Slowest of seven searches in those", "ms", slowest, 50.0 * long, "50 times that page");
}

/// The thread has 200 rosters, and 100 subagents outside any turn. The time includes a flush.
pub fn recovery(abide: &Path, scale: usize) {
    let items = 100_000 * scale;
    let [small, huge] = [(1, 0, 100), (200, 100, items)].map(|(rosters, loose, items)| {
        let home = Home::new(abide);
        let id = home.write(|engine| Scribe::begin(engine, 0, "go").sprawl(rosters, loose, items).id.clone());
        let (journal, crashed, thread) =
            (home.journal(), home.sandbox.home.join("crashed"), format!("/api/threads/{id}"));
        fs::copy(&journal, &crashed).unwrap();
        median_ms((0..11).map(|_| {
            ["sqlite-wal", "sqlite-shm"]
                .iter()
                .for_each(|end| _ = fs::remove_file(journal.with_extension(end)));
            fs::copy(&crashed, &journal).and_then(|_| fs::File::open(&journal)?.sync_all()).unwrap();
            let host = home.host(&thread);
            assert_eq!(home.client.get(&thread)["state"], "paused");
            host.start
        }))
    });
    let measure = format!("Spawn to a crashed thread of {} items recovered and shown", many(items));
    table::at_most(
        &measure,
        "ms",
        huge,
        1.5 * small,
        &format!("1.5 times the {} of 100", figure(small, "ms")),
    );
}
