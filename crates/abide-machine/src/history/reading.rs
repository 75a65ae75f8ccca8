//! Reading a session's transcripts from where the journal ends, a piece at a time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::path::Path;

use abide_agents::{ParsedEntry, ParsedLine};
use abide_core::model::{Author, HistoryEntry, TextKind, Time, headline};
use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use super::bookmark::{Bookmark, Place};
use super::copying::update_copies;
use super::files::{Session, SessionFiles, length_of};
use super::lines::{next_line, star_out};
use crate::environment::Secrets;
use crate::serving::Serving;

/// A piece is one commit's worth, which holds up the engine for no more than a moment.
const PIECE_BYTES: u64 = 2 << 20;
const PIECE_ENTRIES: usize = 1000;

/// With the last piece, abide's copy is brought up to date too.
#[derive(Serialize, Deserialize)]
pub struct ReadHistory {
    pub session: Session,
    pub secrets: Secrets,
}

#[derive(Default, Serialize, Deserialize)]
pub struct HistoryPiece {
    pub entries: Vec<(Time, HistoryEntry)>,
    /// How many lines were passed over, for each reason.
    pub skipped: BTreeMap<String, u64>,
    pub is_last: bool,
    /// The bookmark at its end.
    pub bookmark: Bookmark,
    /// The size of all the session's transcripts.
    pub total_bytes: u64,
}

/// One piece being read.
struct Reading {
    session: SessionFiles,
    secrets: Vec<String>,
    /// While an agent has the session, a last line with no end may yet get one, and a call its result.
    is_open: bool,
    piece: HistoryPiece,
    piece_bytes: u64,
}

impl ReadHistory {
    pub(crate) fn serve(self, serving: &Serving) -> Result<HistoryPiece> {
        let session = SessionFiles::of(self.session, serving.home)?;
        let mut reading = Reading {
            is_open: session.is_open(),
            session,
            secrets: self.secrets.values(),
            piece: HistoryPiece::default(),
            piece_bytes: 0,
        };
        reading.read_piece()?;
        let Reading { mut session, secrets, piece, piece_bytes, .. } = reading;
        if piece.is_last && (piece_bytes > 0 || !session.copies.exists()) {
            update_copies(&mut session, &secrets)?;
        }
        Ok(HistoryPiece { bookmark: session.bookmark, ..piece })
    }
}

impl Reading {
    fn is_full(&self) -> bool {
        self.piece_bytes >= PIECE_BYTES || self.piece.entries.len() >= PIECE_ENTRIES
    }

    fn open_subagents(&mut self) -> &mut Vec<String> {
        &mut self.session.bookmark.open_subagents
    }

    /// A subagent's work is read where it is first mentioned, and whatever is left of it at the end.
    fn read_piece(&mut self) -> io::Result<()> {
        let session_id = self.session.id.clone();
        let mut transcripts = self.session.transcripts();
        let mut unread_subagents: Vec<String> =
            transcripts.keys().filter(|id| **id != session_id).cloned().collect();
        let mut is_main_read = false;
        while !self.is_full() && !self.piece.is_last {
            let owner = self.open_subagents().last().unwrap_or(&session_id).clone();
            if owner != session_id && !transcripts.contains_key(&owner) {
                self.session.subagents.push(owner.clone());
                transcripts = self.session.transcripts();
            }
            let is_at_end = match transcripts.get(&owner) {
                Some(path) => self.read_transcript(&owner, path)?,
                None => true,
            };
            if is_at_end && self.open_subagents().pop().is_none() {
                is_main_read = true;
                self.piece.entries.push((Time(0), HistoryEntry::Rests));
            }
            if is_main_read && self.open_subagents().is_empty() {
                match unread_subagents.pop() {
                    Some(next) => self.open_subagents().push(next),
                    None => self.piece.is_last = true,
                }
            }
        }
        self.piece.entries.push((Time(0), HistoryEntry::Rests));
        self.piece.total_bytes = transcripts.values().map(|path| length_of(path)).sum();
        Ok(())
    }

    /// Reads until the file ends, the piece is full or a subagent is mentioned. Returns whether it ended.
    fn read_transcript(&mut self, owner: &str, path: &Path) -> io::Result<bool> {
        let by = if owner == self.session.id { Author::Agent } else { Author::Subagent(owner.into()) };
        let mut place = self.session.bookmark.places.remove(owner).unwrap_or_default();
        let mut reader = place.reader.take().unwrap_or_else(self.session.format.new_reader);
        let start = place.position;
        let depth = self.open_subagents().len();
        let mut file = BufReader::new(File::open(path)?);
        file.seek(SeekFrom::Start(start))?;

        let mut is_at_end = false;
        while !is_at_end && !self.is_full() && self.open_subagents().len() == depth {
            let Some(line) = next_line(&mut file)? else {
                is_at_end = true;
                if !self.is_open {
                    self.take_line(reader.finish(&by), &by, &mut place);
                }
                break;
            };
            if self.is_open && line.bytes.as_ref().is_some_and(|bytes| !bytes.ends_with(b"\n")) {
                is_at_end = true;
                break;
            }
            place.position += line.length;
            self.piece_bytes += line.length;
            match line.bytes {
                Some(mut bytes) => {
                    star_out(&mut bytes, &self.secrets);
                    self.take_line(reader.read(&bytes, &by), &by, &mut place);
                }
                None => self.skip("over 32 MiB".into()),
            }
        }
        if let Some(id) = by.subagent()
            && place.position > start
        {
            self.rest_run(id, place.at, &place);
        }
        self.session.bookmark.places.insert(owner.into(), Place { reader: Some(reader), ..place });
        Ok(is_at_end)
    }

    fn skip(&mut self, reason: String) {
        *self.piece.skipped.entry(reason).or_default() += 1;
    }

    fn rest_run(&mut self, subagent: &str, at: Time, place: &Place) {
        self.piece
            .entries
            .push((at, HistoryEntry::RunRests { id: subagent.into(), is_complete: place.is_complete }));
    }

    fn take_line(&mut self, line: ParsedLine, by: &Author, place: &mut Place) {
        let last_sign = place.at;
        if let Some(at) = line.at
            && !line.entries.is_empty()
        {
            place.at = at;
        }
        for entry in line.entries {
            match entry {
                ParsedEntry::Skipped(reason) => self.skip(reason),
                ParsedEntry::Subagent { id, name } => self.enter_subagent(id, name, by.subagent()),
                ParsedEntry::Conversation(entry) => {
                    let entry = match by.subagent() {
                        Some(subagent) => self.as_subagents(entry, subagent, place, last_sign),
                        None => Some(entry),
                    };
                    let Some(entry) = entry else { continue };
                    if !matches!(entry, HistoryEntry::Used(_)) {
                        place.is_complete = matches!(entry, HistoryEntry::Text(_, TextKind::Message, _));
                    }
                    self.piece.entries.push((place.at, entry));
                }
            }
        }
    }

    fn enter_subagent(&mut self, id: String, name: String, parent: Option<&str>) {
        let is_being_read =
            id == self.session.id || Some(id.as_str()) == parent || self.open_subagents().contains(&id);
        if is_being_read {
            return;
        }
        let place = self.session.bookmark.places.entry(id.clone()).or_default();
        place.name = Some(name);
        place.parent = parent.map(String::from);
        self.open_subagents().push(id);
    }

    /// In a subagent's transcript a turn is a run. Only its work counts, and the rest of its life is its own affair.
    fn as_subagents(
        &mut self,
        entry: HistoryEntry,
        subagent: &str,
        place: &Place,
        last_sign: Time,
    ) -> Option<HistoryEntry> {
        match entry {
            HistoryEntry::Turn(prompt) => {
                if last_sign != Time::default() {
                    self.rest_run(subagent, last_sign, place);
                }
                let name = place
                    .name
                    .clone()
                    .unwrap_or_else(|| headline(prompt.as_deref().unwrap_or("Subagent"), 40));
                Some(HistoryEntry::Run { id: subagent.into(), name, parent: place.parent.clone() })
            }
            HistoryEntry::Text(..) | HistoryEntry::Tool(..) | HistoryEntry::Used(_) => Some(entry),
            _ => None,
        }
    }
}
