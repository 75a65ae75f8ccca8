//! Cuts the agent's output into frames, holding no more than a chunk of it.

use crate::frame;

const CHUNK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
    /// Whether a part of the current line is already out.
    begun: bool,
}

impl Lines {
    pub fn feed(&mut self, mut bytes: &[u8], at_ms: i64, out: &mut Vec<u8>) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            self.put(frame::LINE, &bytes[..end], at_ms, out);
            bytes = &bytes[end + 1..];
        }
        if self.unfinished.len() + bytes.len() >= CHUNK_BYTES {
            self.put(frame::PART, bytes, at_ms, out);
        } else {
            self.unfinished.extend_from_slice(bytes);
        }
    }

    /// Ends a last line that had no newline.
    pub fn finish(&mut self, at_ms: i64, out: &mut Vec<u8>) {
        if self.begun || !self.unfinished.is_empty() {
            self.put(frame::LINE, &[], at_ms, out);
        }
    }

    fn put(&mut self, kind: u8, bytes: &[u8], at_ms: i64, out: &mut Vec<u8>) {
        frame::put(out, kind, at_ms, &[&self.unfinished, bytes]);
        self.unfinished.clear();
        self.begun = kind == frame::PART;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Entry, Reader};

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(32))]
        #[test]
        fn lines_come_back_whole_however_they_were_read(
            lengths in prop::collection::vec(prop_oneof![1..50usize, 60_000..200_000usize], 1..6),
            read_size in 500..70_000usize,
        ) {
            let printed: Vec<_> = lengths.iter().zip(b'a'..).map(|(&length, byte)| vec![byte; length]).collect();
            let (mut lines, mut log, mut records) = (Lines::default(), Vec::new(), Vec::new());
            for bytes in printed.join(&b'\n').chunks(read_size) {
                lines.feed(bytes, 0, &mut log);
                prop_assert!(lines.unfinished.len() < CHUNK_BYTES);
            }
            lines.finish(0, &mut log);
            Reader::new(0).feed(&log, &mut records).unwrap();
            let read = records.into_iter().map(|record| record.entry);
            prop_assert!(read.eq(printed.into_iter().map(Entry::Line)));
        }
    }
}
