//! The one framing of the keeper's log and of both directions of its socket.
//!
//! A frame is `length: u32`, `crc32: u32`, `kind: u8`, `time: i64` and `length` bytes of payload, all
//! little-endian. The checksum covers everything after itself. Readers pass over kinds they do not know.

use std::io;

use serde::Serialize;

/// The keeper's first frame on a connection: a JSON [`Hello`](crate::protocol::Hello).
pub const HELLO: u8 = b'H';
/// A line that the agent printed, or the end of one that began with [`PART`].
pub const LINE: u8 = b'L';
/// A chunk of a long line.
pub const PART: u8 = b'P';
/// A JSON [`Note`](crate::protocol::Note).
pub const NOTE: u8 = b'N';
/// From the host: a `u64` number, then a line for the agent.
pub const INPUT: u8 = b'I';
/// From the host: a JSON [`Order`](crate::protocol::Order).
pub const ORDER: u8 = b'O';

/// The longest payload of any frame: an input's number, and a line of 1,000,000,000 bytes.
///
/// Hosts that knew no limit stored each line in SQLite before they sent it, and SQLite takes no longer
/// text. So this admits all that they could send. Every other kind of frame is far shorter.
pub const MAX_PAYLOAD_BYTES: usize = size_of::<u64>() + 1_000_000_000;

// These are the places of the header's fields.
const LENGTH_AT: usize = 0;
const CHECKSUM_AT: usize = 4;
const KIND_AT: usize = 8;
const TIME_AT: usize = 9;
const HEADER_BYTES: usize = 17;

#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    pub kind: u8,
    pub at_ms: i64,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Returns the frame at the start of `bytes`, or `None` while it is incomplete.
    ///
    /// A frame over [`MAX_PAYLOAD_BYTES`] is refused from its header alone, so that no caller collects its payload.
    pub fn parse(bytes: &'a [u8]) -> io::Result<Option<Self>> {
        let Some(header) = bytes.first_chunk::<HEADER_BYTES>() else { return Ok(None) };
        let length = u32::from_le_bytes(header_field(header, LENGTH_AT)) as usize;
        if length > MAX_PAYLOAD_BYTES {
            let message = format!("a frame of {length} bytes is over the limit of {MAX_PAYLOAD_BYTES}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }

        let Some(frame) = bytes.get(..HEADER_BYTES + length) else { return Ok(None) };
        let checksum = u32::from_le_bytes(header_field(header, CHECKSUM_AT));
        if crc32fast::hash(&frame[KIND_AT..]) != checksum {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a frame fails its checksum"));
        }
        let at_ms = i64::from_le_bytes(header_field(header, TIME_AT));
        Ok(Some(Self { kind: header[KIND_AT], at_ms, payload: &frame[HEADER_BYTES..] }))
    }

    /// Returns the frame's length in bytes, with its header.
    pub fn size(&self) -> usize {
        HEADER_BYTES + self.payload.len()
    }
}

fn header_field<const BYTES: usize>(header: &[u8; HEADER_BYTES], at: usize) -> [u8; BYTES] {
    *header[at..].first_chunk().expect("every field lies within the header")
}

/// Appends a frame to `out`. Its payload is `pieces`, one after the other.
///
/// # Panics
///
/// It panics, before it writes anything, if the payload is over [`MAX_PAYLOAD_BYTES`]. Only an input and a
/// memo can be that long, and [`protocol`](crate::protocol) has a check for each.
pub fn put(out: &mut Vec<u8>, kind: u8, at_ms: i64, pieces: &[&[u8]]) {
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    assert!(
        length <= MAX_PAYLOAD_BYTES,
        "a frame of {length} bytes is over the limit of {MAX_PAYLOAD_BYTES}"
    );

    let start = out.len();
    out.extend((length as u32).to_le_bytes());
    // The checksum is filled in once the rest is there.
    out.extend([0; 4]);
    out.push(kind);
    out.extend(at_ms.to_le_bytes());
    for piece in pieces {
        out.extend_from_slice(piece);
    }
    let frame = &mut out[start..];
    let checksum = crc32fast::hash(&frame[KIND_AT..]);
    frame[CHECKSUM_AT..KIND_AT].copy_from_slice(&checksum.to_le_bytes());
}

pub fn put_json(out: &mut Vec<u8>, kind: u8, at_ms: i64, value: &impl Serialize) {
    let json = serde_json::to_vec(value).expect("protocol types are plain data");
    put(out, kind, at_ms, &[&json]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_of_a_frame_never_change() {
        let mut bytes = Vec::new();
        put(&mut bytes, LINE, 258, &[b"h", b"i"]);
        assert_eq!(bytes[..4], [2, 0, 0, 0]);
        assert_eq!(bytes[4..8], crc32fast::hash(b"L\x02\x01\0\0\0\0\0\0hi").to_le_bytes());
        assert_eq!(&bytes[8..], b"L\x02\x01\0\0\0\0\0\0hi");
        assert_eq!(Frame::parse(&bytes).unwrap(), Some(Frame { kind: LINE, at_ms: 258, payload: b"hi" }));
    }

    #[test]
    fn a_torn_frame_is_incomplete_and_a_zeroed_one_is_damaged() {
        let mut bytes = Vec::new();
        put(&mut bytes, LINE, 1, &[b"hello"]);
        for length in 0..bytes.len() {
            assert_eq!(Frame::parse(&bytes[..length]).unwrap(), None);
        }
        assert!(Frame::parse(&[0; 64]).is_err());
    }

    fn header_that_announces(length: usize) -> [u8; HEADER_BYTES] {
        let mut header = [0; HEADER_BYTES];
        header[..CHECKSUM_AT].copy_from_slice(&(length as u32).to_le_bytes());
        header[KIND_AT] = INPUT;
        header
    }

    #[test]
    fn a_frame_over_the_limit_is_refused_from_its_header_alone() {
        for length in [MAX_PAYLOAD_BYTES + 1, u32::MAX as usize] {
            let error = Frame::parse(&header_that_announces(length)).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::InvalidData);
            assert!(error.to_string().contains(&format!("{length} bytes is over the limit")), "{error}");
        }
    }

    #[test]
    fn the_longest_input_that_a_host_without_a_limit_could_send_is_awaited() {
        let sqlite_max_length = 1_000_000_000;
        let header = header_that_announces(size_of::<u64>() + sqlite_max_length);
        assert_eq!(Frame::parse(&header).unwrap(), None);
    }

    #[test]
    #[should_panic(expected = "over the limit")]
    fn a_frame_over_the_limit_is_never_written() {
        put(&mut Vec::new(), INPUT, 0, &[&vec![0; MAX_PAYLOAD_BYTES], b"x"]);
    }
}
