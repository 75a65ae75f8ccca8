//! Turns the bytes of a keeper's log, from its socket or from disk, into whole lines and notes.

use std::{io, mem};

use crate::frame::{self, Frame};
use crate::protocol::Note;

pub const MAX_LINE_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub at_ms: i64,
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Line(Vec<u8>),
    /// A line of more than [`MAX_LINE_BYTES`], skipped.
    Oversized {
        bytes: usize,
    },
    Note(Note),
}

pub struct Reader {
    unparsed: Vec<u8>,
    parsed: u64,
    position: u64,
    line: Vec<u8>,
    line_bytes: usize,
    /// Notes logged in the middle of a long line. They wait for its end, since no position inside a
    /// line can be resumed from.
    waiting: Vec<Record>,
    ended: bool,
}

impl Reader {
    pub fn new(position: u64) -> Self {
        let (unparsed, line, waiting) = Default::default();
        Self { unparsed, parsed: position, position, line, line_bytes: 0, waiting, ended: false }
    }

    /// The position just past the last record given out, from which a later reader can resume. It stops
    /// short of the note that ends the log, so that every reader sees that.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The position just past the last byte fed.
    pub fn received(&self) -> u64 {
        self.parsed + self.unparsed.len() as u64
    }

    /// Adds the records that `bytes` complete to `records`. Those before a damaged frame are still added.
    pub fn feed(&mut self, bytes: &[u8], records: &mut Vec<Record>) -> io::Result<()> {
        let mut unparsed = mem::take(&mut self.unparsed);
        unparsed.extend_from_slice(bytes);
        let mut rest = unparsed.as_slice();
        while let Some(frame) = Frame::parse(rest)? {
            rest = &rest[frame.size()..];
            self.parsed += frame.size() as u64;
            if let Some(entry) = self.entry(&frame) {
                self.ended |= matches!(entry, Entry::Note(Note::Exited { .. } | Note::Failed { .. }));
                self.waiting.push(Record { at_ms: frame.at_ms, entry });
            }
            if self.line_bytes == 0 {
                records.append(&mut self.waiting);
                self.position = if self.ended { self.position } else { self.parsed };
            }
        }
        self.unparsed = rest.to_vec();
        Ok(())
    }

    /// The notes behind a line that a dead keeper never finished.
    pub fn finish(&mut self) -> Vec<Record> {
        mem::take(&mut self.waiting)
    }

    fn entry(&mut self, frame: &Frame) -> Option<Entry> {
        match frame.kind {
            frame::NOTE => Some(Entry::Note(serde_json::from_slice(frame.payload).unwrap_or(Note::Unknown))),
            frame::PART | frame::LINE => {
                self.line_bytes += frame.payload.len();
                if self.line_bytes <= MAX_LINE_BYTES {
                    self.line.extend_from_slice(frame.payload);
                } else {
                    self.line = Vec::new();
                }
                (frame.kind == frame::LINE).then(|| match mem::take(&mut self.line_bytes) {
                    bytes if bytes > MAX_LINE_BYTES => Entry::Oversized { bytes },
                    _ => Entry::Line(mem::take(&mut self.line)),
                })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn entries(records: Vec<Record>) -> Vec<Entry> {
        records.into_iter().map(|record| record.entry).collect()
    }

    #[test]
    fn no_position_falls_inside_a_long_line() {
        let mut log = Vec::new();
        frame::put(&mut log, frame::PART, 1, &[b"long "]);
        frame::put_json(&mut log, frame::NOTE, 2, &Note::Heartbeat);
        frame::put(&mut log, frame::LINE, 3, &[b"line"]);

        let (mut reader, mut records) = (Reader::new(100), Vec::new());
        for byte in &log {
            assert_eq!((reader.position(), records.len()), (100, 0));
            reader.feed(&[*byte], &mut records).unwrap();
        }
        assert_eq!(reader.position(), 100 + log.len() as u64);
        assert_eq!(entries(records), [Entry::Note(Note::Heartbeat), Entry::Line(b"long line".to_vec())]);
    }

    proptest! {
        #[test]
        fn a_damaged_log_gives_the_lines_before_the_damage_and_no_other(
            lines in prop::collection::vec(any::<Vec<u8>>(), 1..8),
            (place, noise) in (any::<prop::sample::Index>(), any::<Vec<u8>>()),
            (flip, read_size) in (1..=255u8, 1..100usize),
        ) {
            let (mut log, mut ends) = (Vec::new(), Vec::new());
            for line in &lines {
                frame::put(&mut log, frame::LINE, 1, &[line]);
                ends.push(log.len());
            }
            let at = place.index(log.len());
            log[at] ^= flip;
            log.splice(at + 1..at + 1, noise);
            let (mut reader, mut records) = (Reader::new(0), Vec::new());
            let _ = log.chunks(read_size).try_for_each(|bytes| reader.feed(bytes, &mut records));
            let whole = ends.partition_point(|&end| end <= at);
            prop_assert_eq!(entries(records), lines[..whole].iter().cloned().map(Entry::Line).collect::<Vec<_>>());
            prop_assert_eq!(reader.position() as usize, ends[..whole].last().copied().unwrap_or(0));
        }
    }

    #[test]
    fn what_a_later_keeper_adds_is_passed_over() {
        let mut log = Vec::new();
        frame::put(&mut log, b'?', 1, &[b"new kind"]);
        frame::put(&mut log, frame::NOTE, 2, &[br#"{"type":"new_note","x":1}"#]);
        frame::put(&mut log, frame::NOTE, 3, &[br#"{"type":"accepted","number":4,"x":1}"#]);
        let mut records = Vec::new();
        Reader::new(0).feed(&log, &mut records).unwrap();
        assert_eq!(entries(records), [Entry::Note(Note::Unknown), Entry::Note(Note::Accepted { number: 4 })]);
    }

    #[test]
    fn a_line_past_the_limit_is_skipped_and_the_next_is_whole() {
        let mut part = Vec::new();
        frame::put(&mut part, frame::PART, 1, &[&vec![b'x'; MAX_LINE_BYTES / 256]]);
        let mut end = Vec::new();
        frame::put(&mut end, frame::LINE, 1, &[b"x"]);
        frame::put(&mut end, frame::LINE, 1, &[b"next"]);

        let (mut reader, mut records) = (Reader::new(0), Vec::new());
        (0..256).for_each(|_| reader.feed(&part, &mut records).unwrap());
        reader.feed(&end, &mut records).unwrap();
        let skipped = Entry::Oversized { bytes: MAX_LINE_BYTES + 1 };
        assert_eq!(entries(records), [skipped, Entry::Line(b"next".to_vec())]);
    }
}
