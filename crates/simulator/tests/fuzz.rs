//! Damaged traffic and transcripts, through the adapters and the importers and on into a journal.

use std::fs;
use std::path::Path;

use abide_agents::{ParsedEntry, Protocol};
use abide_core::model::{Author, Draft, EnvironmentRecord, HistoryEntry, Time};
use abide_core::view::Place;
use abide_core::{Death, NewThread};
use abide_host::engine::Engine;
use abide_journal::{Journal, ThreadNumber};
use abide_keeper::{KeeperDir, Reader, Record};
use fastrand::Rng;
use simulator::{garble, play_garbled, run_seeds};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/0.1.0");

/// Written by the real agents, with their long texts cut short.
const TRANSCRIPTS: [(Protocol, &str); 2] = [
    (Protocol::Claude, include_str!("../captures/claude-transcript.jsonl")),
    (Protocol::Codex, include_str!("../captures/codex-rollout.jsonl")),
];

fn assert_sound(engine: &Engine, number: ThreadNumber) {
    let page =
        engine.view(Time(0), number, true, |viewer, thread| viewer.page(thread, Place::END, 1000, false));
    let shown = serde_json::to_string(&page.unwrap()).unwrap();
    serde_json::from_str::<abide_core::view::Page>(&shown).unwrap().markdown();
    assert_eq!(engine.journal.check().unwrap().problems, [""; 0]);
}

#[test]
fn no_garbled_line_upsets_a_history() {
    run_seeds(4, play_garbled);
}

/// The fixture's keepers each hold most of a real agent's turn, which no host has read.
#[test]
fn no_garbled_line_of_a_real_agents_upsets_its_thread() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("journal.sqlite");
    fs::copy(Path::new(FIXTURE).join("journal.sqlite"), &path).unwrap();
    let journal = std::sync::Mutex::new(Journal::open(&path).unwrap());
    run_seeds(8, |seed| {
        let mut engine = Engine::new(Journal::in_memory(Some(&journal.lock().unwrap())).unwrap(), "/".into());
        let (mut rng, now) = (Rng::with_seed(seed), Time(abide_sys::now_ms()));
        let mut keeper_dirs: Vec<_> = fs::read_dir(Path::new(FIXTURE).join("keepers"))
            .unwrap()
            .map(|keeper_dir| keeper_dir.unwrap().path())
            .collect();
        keeper_dirs.sort();
        let mut numbers = Vec::new();
        for keeper_dir in keeper_dirs {
            let (number, _) = engine.find(keeper_dir.file_stem().unwrap().to_str().unwrap()).unwrap();
            let (mut reader, mut records) =
                (Reader::new(engine.link(number).unwrap().unwrap().position), Vec::new());
            reader
                .feed(&KeeperDir::new(keeper_dir).read_log(reader.position()).unwrap(), &mut records)
                .unwrap();
            garble::records(&mut rng, &mut records, 0);
            engine.ingest(now, number, records, reader.position(), true).unwrap();
            engine.died(now, number, Death::default(), true).unwrap();
            numbers.push(number);
        }
        assert!(numbers.len() >= 4);
        assert_sound(&engine, rng.choice(numbers).unwrap());
    });
}

#[test]
fn no_garbled_line_upsets_an_import() {
    let added = run_seeds(4, |seed| {
        let (mut rng, (protocol, transcript)) = (Rng::with_seed(seed), TRANSCRIPTS[seed as usize % 2]);
        let record = |line: &str| Record { at_ms: 0, entry: abide_keeper::Entry::Line(line.into()) };
        let mut records: Vec<_> = transcript.lines().map(record).collect();
        garble::records(&mut rng, &mut records, 0);

        let mut engine = Engine::new(Journal::in_memory(None).unwrap(), "/".into());
        let new = NewThread {
            id: "thread",
            draft: Draft { text: "title".into(), ..Draft::default() },
            ..NewThread::default()
        };
        let number = engine.adopt(Time(0), &new, EnvironmentRecord::default(), "session", &()).unwrap();
        let (mut teller, mut told, mut at) =
            ((protocol.history_format().unwrap().new_reader)(), Vec::new(), Time(0));
        for record in records {
            let abide_keeper::Entry::Line(line) = record.entry else { continue };
            let heard = teller.read(&line, &Author::Agent);
            at = heard.at.unwrap_or(at);
            told.extend(heard.entries.into_iter().filter_map(|entry| {
                if let ParsedEntry::Conversation(told) = entry { Some((at, told)) } else { None }
            }));
            // As between two pieces of an import.
            teller = serde_json::from_str(&serde_json::to_string(&teller).unwrap()).unwrap();
        }
        told.push((at, HistoryEntry::Rests));
        let added = engine.take_in(number, told, "session", &()).unwrap();
        assert_sound(&engine, number);
        assert!(
            engine.look(number, |thread| thread.process.is_none() && thread.settled().is_some()).unwrap()
        );
        added
    });
    assert!(added.iter().sum::<usize>() > added.len(), "too little gets past the parser");
}
