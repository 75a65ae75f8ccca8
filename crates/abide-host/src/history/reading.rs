//! Reading a session's transcripts from where the journal ends, a piece at a time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use abide_agents::{HistoryReader, ParsedEntry, ParsedLine};
use abide_core::model::{Author, HistoryEntry, TextKind, Time, headline};
use serde::{Deserialize, Serialize};

use super::Session;
use super::copy::mask;

const MAX_LINE_BYTES: u64 = 32 << 20;
/// One commit's worth, which holds up the host for no more than a moment.
const PIECE_BYTES: u64 = 4 << 20;
const PIECE_ENTRIES: usize = 1000;

/// How much of a session's history the journal holds. It commits with what was read.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    pub(super) transcript: Option<PathBuf>,
    /// By the id of the session, or of a subagent.
    places: BTreeMap<String, Place>,
    /// The subagents whose transcripts are being read, innermost last.
    descent: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Place {
    position: u64,
    teller: Option<HistoryReader>,
    at: Time,
    name: Option<String>,
    parent: Option<String>,
    /// Whether a message is the last thing in it.
    is_complete: bool,
}

#[derive(Default)]
pub struct Piece {
    pub told: Vec<(Time, HistoryEntry)>,
    /// How many lines were passed over, for each reason.
    pub skipped: BTreeMap<String, u64>,
    pub is_last: bool,
    pub read_bytes: u64,
    pub total_bytes: u64,
    bytes: u64,
}

impl Bookmark {
    pub(super) fn at(transcript: &Path) -> Self {
        Self { transcript: Some(transcript.into()), ..Self::default() }
    }

    pub fn read_bytes(&self) -> u64 {
        self.places.values().map(|place| place.position).sum()
    }

    pub(super) fn own_bytes(&self, session: &str) -> u64 {
        self.places.get(session).map_or(0, |place| place.position)
    }
}

/// The next line and its length. A line that is too long comes as `None`.
pub(super) fn next_line(file: &mut impl BufRead) -> io::Result<(Option<Vec<u8>>, u64)> {
    let mut line = Vec::new();
    let length = file.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
    if length == MAX_LINE_BYTES && !line.ends_with(b"\n") {
        return Ok((None, length + file.skip_until(b'\n')? as u64));
    }
    Ok((Some(line), length))
}

fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

impl Session {
    pub(super) fn has_unread(&mut self) -> bool {
        let transcripts = self.transcripts();
        transcripts.iter().any(|(owner, path)| length(path) > self.bookmark.own_bytes(owner))
    }

    pub(super) fn skip_to_end(&mut self) {
        for (owner, path) in self.transcripts() {
            let place = self.bookmark.places.entry(owner).or_default();
            place.position = length(&path);
            place.teller.iter_mut().for_each(HistoryReader::skip);
        }
    }

    /// A subagent's work is read where it is first mentioned, and whatever is left of it at the end.
    pub(super) fn read_on(&mut self, secrets: &[String]) -> io::Result<Piece> {
        let (mut piece, mut files, is_open) =
            (Piece::default(), self.transcripts(), self.shelf.is_open(&self.id));
        let (mut unread, mut is_main_read) =
            (files.keys().filter(|id| **id != self.id).cloned().collect::<Vec<_>>(), false);
        while !piece.is_full() {
            let owner = self.bookmark.descent.last().unwrap_or(&self.id).clone();
            if !files.contains_key(&owner) && owner != self.id {
                self.subagents.push(owner.clone());
                files = self.transcripts();
            }
            let is_at_end = files
                .get(&owner)
                .map_or(Ok(true), |path| self.read_file(&owner, path, is_open, secrets, &mut piece))?;
            if is_at_end && self.bookmark.descent.pop().is_none() {
                is_main_read = true;
                piece.told.push((Time(0), HistoryEntry::Rests));
            }
            if is_main_read && self.bookmark.descent.is_empty() {
                let Some(next) = unread.pop() else {
                    piece.is_last = true;
                    break;
                };
                self.bookmark.descent.push(next);
            }
        }
        piece.told.push((Time(0), HistoryEntry::Rests));
        (piece.read_bytes, piece.total_bytes) =
            (self.bookmark.read_bytes(), files.values().map(|path| length(path)).sum());
        Ok(piece)
    }

    /// Reads until the file ends, the piece is full or a subagent is mentioned. Returns whether it ended.
    fn read_file(
        &mut self,
        owner: &str,
        path: &Path,
        is_open: bool,
        secrets: &[String],
        piece: &mut Piece,
    ) -> io::Result<bool> {
        let by = if owner == self.id { Author::Agent } else { Author::Subagent(owner.into()) };
        let (mut place, depth) =
            (self.bookmark.places.remove(owner).unwrap_or_default(), self.bookmark.descent.len());
        let (mut teller, start) =
            (place.teller.take().unwrap_or_else(self.shelf.archive.new_reader), place.position);
        let (mut file, mut is_at_end) = (BufReader::new(File::open(path)?), false);
        file.seek(SeekFrom::Start(start))?;
        while !is_at_end && !piece.is_full() && self.bookmark.descent.len() == depth {
            let heard = match next_line(&mut file)? {
                // While the agent lives, a last line with no end may yet get one, and a call its result.
                (Some(line), _) if is_open && !line.ends_with(b"\n") => {
                    is_at_end = true;
                    continue;
                }
                (_, 0) => {
                    is_at_end = true;
                    teller.finish(&by)
                }
                (line, length) => {
                    (place.position, piece.bytes) = (place.position + length, piece.bytes + length);
                    let too_long = || ParsedLine {
                        entries: vec![ParsedEntry::Skipped("over 32 MiB".into())],
                        ..ParsedLine::default()
                    };
                    line.map_or_else(too_long, |mut line| {
                        mask(&mut line, secrets);
                        teller.read(&line, &by)
                    })
                }
            };
            self.take(heard, &by, &mut place, piece);
        }
        if let Some(id) = by.subagent().filter(|_| place.position > start) {
            piece
                .told
                .push((place.at, HistoryEntry::RunRests { id: id.into(), is_complete: place.is_complete }));
        }
        self.bookmark.places.insert(owner.into(), Place { teller: Some(teller), ..place });
        Ok(is_at_end)
    }

    fn take(
        &mut self,
        ParsedLine { at, entries, .. }: ParsedLine,
        by: &Author,
        place: &mut Place,
        piece: &mut Piece,
    ) {
        let last_sign = place.at;
        place.at = at.filter(|_| !entries.is_empty()).unwrap_or(place.at);
        for entry in entries {
            let told = match (entry, by.subagent()) {
                (ParsedEntry::Skipped(why), _) => {
                    *piece.skipped.entry(why).or_default() += 1;
                    continue;
                }
                (ParsedEntry::Subagent { id, name }, parent) => {
                    if id != self.id && Some(id.as_str()) != parent && !self.bookmark.descent.contains(&id) {
                        let child = self.bookmark.places.entry(id.clone()).or_default();
                        (child.name, child.parent) = (Some(name), parent.map(Into::into));
                        self.bookmark.descent.push(id);
                    }
                    continue;
                }
                (ParsedEntry::Conversation(told), None) => told,
                // In a subagent's transcript a turn is a run, and the rest of its life is its own affair.
                (ParsedEntry::Conversation(HistoryEntry::Turn(prompt)), Some(id)) => {
                    let name = place
                        .name
                        .clone()
                        .unwrap_or_else(|| headline(prompt.as_deref().unwrap_or("Subagent"), 40));
                    if last_sign != Time::default() {
                        piece.told.push((
                            last_sign,
                            HistoryEntry::RunRests { id: id.into(), is_complete: place.is_complete },
                        ));
                    }
                    HistoryEntry::Run { id: id.into(), name, parent: place.parent.clone() }
                }
                (
                    ParsedEntry::Conversation(
                        told @ (HistoryEntry::Text(..) | HistoryEntry::Tool(..) | HistoryEntry::Used(_)),
                    ),
                    Some(_),
                ) => told,
                (ParsedEntry::Conversation(_), Some(_)) => continue,
            };
            if !matches!(told, HistoryEntry::Used(_)) {
                place.is_complete = matches!(told, HistoryEntry::Text(_, TextKind::Message, _));
            }
            piece.told.push((place.at, told));
        }
    }
}

impl Piece {
    fn is_full(&self) -> bool {
        self.bytes >= PIECE_BYTES || self.told.len() >= PIECE_ENTRIES
    }
}
