//! Damaged traffic and transcripts, through the adapters and the importers and on into a journal.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use abide_agents::{HistoryKind, ParsedEntry};
use abide_core::model::{Author, Draft, EnvironmentRecord, HistoryEntry, Time};
use abide_core::view::{Export, Page};
use abide_core::{Death, NewThread};
use abide_engine::{Engine, Ingested, LogPiece};
use abide_journal::{Journal, ThreadNumber};
use abide_keeper::{Entry, KeeperDir, Reader, Record};
use fastrand::Rng;
use simulator::{assert_no_adapter_failed, garble, new_engine, play_garbled, run_seeds, whole_page};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/0.1.0");

/// The real agents wrote these. Their long texts have been cut short.
const TRANSCRIPTS: [(HistoryKind, &str); 2] = [
    (HistoryKind::Claude, include_str!("../captures/claude-transcript.jsonl")),
    (HistoryKind::Codex, include_str!("../captures/codex-rollout.jsonl")),
];

/// The thread can be shown, as JSON and as Markdown, and the journal passes its check.
fn assert_sound(engine: &Engine, number: ThreadNumber) {
    let json = serde_json::to_string(&whole_page(engine, Time(0), number, true)).unwrap();
    let page: Page = serde_json::from_str(&json).unwrap();
    Export { page, children: Vec::new() }.markdown();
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
    let original = Mutex::new(Journal::open(&path).unwrap());
    let entries = fs::read_dir(Path::new(FIXTURE).join("keepers")).unwrap();
    let mut keeper_dirs: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    keeper_dirs.sort();
    assert!(keeper_dirs.len() >= 4);

    run_seeds(8, |seed| {
        let mut engine = new_engine(Journal::in_memory(Some(&original.lock().unwrap())).unwrap());
        let mut rng = Rng::with_seed(seed);
        let mut numbers = Vec::new();
        for keeper_dir in &keeper_dirs {
            numbers.push(ingest_garbled_log(&mut engine, &mut rng, keeper_dir));
        }
        assert_sound(&engine, rng.choice(numbers).unwrap());
    });
}

/// Takes in the rest of a keeper's log, and then the death of its agent. Returns the keeper's thread.
fn ingest_garbled_log(engine: &mut Engine, rng: &mut Rng, keeper_dir: &Path) -> ThreadNumber {
    let now = Time(abide_sys::now_ms());
    let thread_id = keeper_dir.file_stem().unwrap().to_str().unwrap();
    let (number, _) = engine.views(now).find(thread_id).unwrap();
    let link = engine.journal.reader().link(number).unwrap().unwrap();

    let mut reader = Reader::new(link.position);
    let log = KeeperDir::new(keeper_dir.to_owned()).read_log(link.position).unwrap();
    let mut records = Vec::new();
    reader.feed(&log, &mut records).unwrap();
    garble::records(rng, &mut records, 0);

    let mut piece =
        LogPiece { records, position: reader.position(), is_caught_up: true, ..LogPiece::default() };
    while let Ingested::NeedsFiles(questions) = engine.ingest(now, number, &piece).unwrap() {
        piece.files.extend(questions.into_iter().map(|question| (question, None)));
    }
    assert_no_adapter_failed(engine, number);
    engine.died(now, number, Death::default(), true).unwrap();
    number
}

#[test]
fn no_garbled_line_upsets_an_import() {
    let imported_counts = run_seeds(4, |seed| {
        let (kind, transcript) = TRANSCRIPTS[seed as usize % TRANSCRIPTS.len()];
        let entries = read_garbled_transcript(&mut Rng::with_seed(seed), kind, transcript);
        let imported_count = entries.iter().filter(|(_, entry)| is_prompt_or_item(entry)).count();

        let mut engine = new_engine(Journal::in_memory(None).unwrap());
        let draft = Draft { text: "title".into(), ..Draft::default() };
        let new = NewThread { id: "thread", draft, ..NewThread::default() };
        let number =
            engine.thread_for_session(Time(0), &new, EnvironmentRecord::default(), "session", &()).unwrap();
        assert!(engine.import(number, entries, Default::default(), "session", &()).unwrap().is_some());

        assert_sound(&engine, number);
        let thread = engine.look(number, Clone::clone).unwrap();
        assert_eq!(thread.process, None);
        assert!(thread.settled().is_some());
        imported_count
    });
    assert!(imported_counts.iter().sum::<usize>() > imported_counts.len(), "too little gets past the parser");
}

fn is_prompt_or_item(entry: &HistoryEntry) -> bool {
    matches!(
        entry,
        HistoryEntry::Turn(_) | HistoryEntry::Steer(_) | HistoryEntry::Text(..) | HistoryEntry::Tool(..)
    )
}

fn read_garbled_transcript(rng: &mut Rng, kind: HistoryKind, transcript: &str) -> Vec<(Time, HistoryEntry)> {
    let as_record = |line: &str| Record { at_ms: 0, entry: Entry::Line(line.into()) };
    let mut records: Vec<Record> = transcript.lines().map(as_record).collect();
    garble::records(rng, &mut records, 0);

    let mut reader = kind.format().new_reader.unwrap()();
    let mut entries = Vec::new();
    let mut at = Time(0);
    for record in records {
        let Entry::Line(line) = record.entry else { continue };
        let parsed = reader.read(&line, &Author::Agent);
        at = parsed.at.unwrap_or(at);
        for parsed_entry in parsed.entries {
            if let ParsedEntry::Conversation(entry) = parsed_entry {
                entries.push((at, entry));
            }
        }
        // The reader is stored and loaded again, as it is between two pieces of an import.
        reader = serde_json::from_str(&serde_json::to_string(&reader).unwrap()).unwrap();
    }
    entries.push((at, HistoryEntry::Rests));
    entries
}
