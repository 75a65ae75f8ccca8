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

const HEADER_BYTES: usize = 17;

#[derive(Debug, PartialEq)]
pub struct Frame<'a> {
    pub kind: u8,
    pub at_ms: i64,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The frame at the start of `bytes`, or `None` while it is incomplete.
    pub fn parse(bytes: &'a [u8]) -> io::Result<Option<Self>> {
        let Some(&[l0, l1, l2, l3, c0, c1, c2, c3, kind, ref time @ ..]) =
            bytes.first_chunk::<HEADER_BYTES>()
        else {
            return Ok(None);
        };
        let end = HEADER_BYTES + u32::from_le_bytes([l0, l1, l2, l3]) as usize;
        let Some(checked) = bytes.get(8..end) else { return Ok(None) };
        if crc32fast::hash(checked) != u32::from_le_bytes([c0, c1, c2, c3]) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a frame fails its checksum"));
        }
        Ok(Some(Self { kind, at_ms: i64::from_le_bytes(*time), payload: &bytes[HEADER_BYTES..end] }))
    }

    pub fn size(&self) -> usize {
        HEADER_BYTES + self.payload.len()
    }
}

pub fn put(out: &mut Vec<u8>, kind: u8, at_ms: i64, payload: &[&[u8]]) {
    let start = out.len();
    let length = payload.iter().map(|piece| piece.len()).sum::<usize>() as u32;
    out.extend(length.to_le_bytes());
    out.extend([0, 0, 0, 0, kind]);
    out.extend(at_ms.to_le_bytes());
    payload.iter().for_each(|piece| out.extend_from_slice(piece));
    let checksum = crc32fast::hash(&out[start + 8..]);
    out[start + 4..start + 8].copy_from_slice(&checksum.to_le_bytes());
}

pub fn put_json(out: &mut Vec<u8>, kind: u8, at_ms: i64, value: &impl Serialize) {
    put(out, kind, at_ms, &[&serde_json::to_vec(value).expect("protocol types are plain data")]);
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
}
