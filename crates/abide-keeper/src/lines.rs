//! Cuts the agent's output into frames, holding no more than a chunk of it.

use crate::frame;

const CHUNK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct LineFramer {
    /// The bytes of the current line that are in no frame yet.
    unframed: Vec<u8>,
    /// Whether a part of the current line is already in a frame.
    is_inside_line: bool,
}

impl LineFramer {
    /// Appends to `out` the frames that `bytes` complete. None is longer than two chunks, however much is fed.
    pub fn feed(&mut self, bytes: &[u8], at_ms: i64, out: &mut Vec<u8>) {
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.feed_chunk(chunk, at_ms, out);
        }
    }

    fn feed_chunk(&mut self, mut bytes: &[u8], at_ms: i64, out: &mut Vec<u8>) {
        while let Some(newline) = memchr::memchr(b'\n', bytes) {
            self.put_frame(frame::LINE, &bytes[..newline], at_ms, out);
            bytes = &bytes[newline + 1..];
        }
        if self.unframed.len() + bytes.len() >= CHUNK_BYTES {
            self.put_frame(frame::PART, bytes, at_ms, out);
        } else {
            self.unframed.extend_from_slice(bytes);
        }
    }

    /// Ends a last line that had no newline.
    pub fn finish(&mut self, at_ms: i64, out: &mut Vec<u8>) {
        if self.is_inside_line || !self.unframed.is_empty() {
            self.put_frame(frame::LINE, &[], at_ms, out);
        }
    }

    fn put_frame(&mut self, kind: u8, bytes: &[u8], at_ms: i64, out: &mut Vec<u8>) {
        frame::put(out, kind, at_ms, &[&self.unframed, bytes]);
        self.unframed.clear();
        self.is_inside_line = kind == frame::PART;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::frame::Frame;
    use crate::reader::{Entry, Reader};

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn lines_come_back_whole_however_they_were_read(
            lengths in prop::collection::vec(prop_oneof![1..50usize, 60_000..200_000usize], 1..6),
            read_size in 500..70_000usize,
        ) {
            let mut printed = Vec::new();
            for (length, letter) in lengths.into_iter().zip(b'a'..) {
                printed.push(vec![letter; length]);
            }
            let mut framer = LineFramer::default();
            let mut log = Vec::new();
            for bytes in printed.join(&b'\n').chunks(read_size) {
                framer.feed(bytes, 0, &mut log);
                prop_assert!(framer.unframed.len() < CHUNK_BYTES);
            }
            framer.finish(0, &mut log);

            let mut records = Vec::new();
            Reader::new(0).feed(&log, &mut records).unwrap();
            let entries = records.into_iter().map(|record| record.entry);
            prop_assert!(entries.eq(printed.into_iter().map(Entry::Line)));
        }
    }

    /// Masking can make output longer than the read that it came in.
    #[test]
    fn frames_stay_short_however_much_is_fed_at_once() {
        let mut log = Vec::new();
        LineFramer::default().feed(&vec![b'x'; 10 * CHUNK_BYTES], 0, &mut log);
        let first = Frame::parse(&log).unwrap().unwrap();
        assert!(first.payload.len() <= 2 * CHUNK_BYTES);
    }
}
