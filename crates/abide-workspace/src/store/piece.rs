//! Content is cut into pieces at places that its own bytes choose. So an edit changes only the pieces that it
//! touches, and a new version of a file shares all the others with the old one.
//!
//! The ids of a long content's pieces are gathered into lists, which are pieces too, until one id is left.
//! All of this is a stored format: another way to cut would give the same file another id.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const ID_BYTES: usize = 20;

const MIN_PIECE_BYTES: usize = 2 << 10;
const MAX_PIECE_BYTES: usize = 16 << 10;
/// A shorter end is one piece, as most source files are.
const UNCUT_BYTES: usize = 8 << 10;
/// A piece ends where this many bits of the rolling hash are zero, which makes it about 4 KiB long.
const CUT_BITS: u32 = 11;
const READ_BYTES: usize = 256 << 10;
const USUAL_LIST_LENGTH: u8 = 32;
const MAX_LIST_LENGTH: usize = 256;

/// What each byte adds to the rolling hash. The numbers only have to look random.
static BYTE_WEIGHTS: [u64; 256] = {
    let mut weights = [0; 256];
    let mut state: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut byte = 0;
    while byte < 256 {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        weights[byte] = state;
        byte += 1;
    }
    weights
};

/// The start of a piece's SHA-256. Its last bit says instead whether the piece is a list of other pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub [u8; ID_BYTES]);

impl Id {
    pub fn of(piece: &[u8], is_list: bool) -> Self {
        let mut id = [0; ID_BYTES];
        id.copy_from_slice(&Sha256::digest(piece)[..ID_BYTES]);
        id[ID_BYTES - 1] = (id[ID_BYTES - 1] & !1) | u8::from(is_list);
        Self(id)
    }

    pub fn is_list(self) -> bool {
        self.0[ID_BYTES - 1] & 1 == 1
    }

    pub fn parse(hex: &str) -> Option<Self> {
        let mut id = [0; ID_BYTES];
        for (index, byte) in id.iter_mut().enumerate() {
            *byte = u8::from_str_radix(hex.get(2 * index..2 * index + 2)?, 16).ok()?;
        }
        Some(Self(id))
    }

    pub fn all_in(list: &[u8]) -> impl Iterator<Item = Self> {
        list.as_chunks().0.iter().map(|id| Self(*id))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(out, "{byte:02x}"))
    }
}

/// The id that `content` has, or would have, in any store.
pub fn id_of(content: impl Read) -> io::Result<Id> {
    cut(content, |_, _| Ok(()))
}

/// Calls `take` with each piece, and returns the id of the whole.
pub fn cut(mut content: impl Read, mut take: impl FnMut(Id, &[u8]) -> io::Result<()>) -> io::Result<Id> {
    let mut ids = Vec::new();
    let mut buffer = Vec::with_capacity(UNCUT_BYTES);
    let mut is_at_end = false;
    while !is_at_end {
        is_at_end = content.by_ref().take(READ_BYTES as u64).read_to_end(&mut buffer)? < READ_BYTES;
        let mut rest = &buffer[..];
        // Even an empty content has one piece.
        while rest.len() >= MAX_PIECE_BYTES || (is_at_end && (!rest.is_empty() || ids.is_empty())) {
            let (piece, after) = rest.split_at(first_piece_length(rest));
            let id = Id::of(piece, false);
            take(id, piece)?;
            ids.push(id);
            rest = after;
        }
        let used = buffer.len() - rest.len();
        buffer.drain(..used);
    }
    while ids.len() > 1 {
        ids = gather_into_lists(&ids, &mut take)?;
    }
    Ok(ids[0])
}

fn first_piece_length(bytes: &[u8]) -> usize {
    if bytes.len() <= UNCUT_BYTES {
        return bytes.len();
    }
    let longest = bytes.len().min(MAX_PIECE_BYTES);
    let mut hash: u64 = 0;
    let mut length = MIN_PIECE_BYTES;
    while length < longest {
        hash = (hash << 1).wrapping_add(BYTE_WEIGHTS[bytes[length] as usize]);
        length += 1;
        if hash >> (u64::BITS - CUT_BITS) == 0 {
            break;
        }
    }
    length
}

/// The ids choose where a list ends, for the same reason that bytes choose where a piece does.
fn gather_into_lists(ids: &[Id], take: &mut impl FnMut(Id, &[u8]) -> io::Result<()>) -> io::Result<Vec<Id>> {
    let mut lists = Vec::new();
    let mut list = Vec::new();
    for (index, id) in ids.iter().enumerate() {
        list.extend(id.0);
        let length = list.len() / ID_BYTES;
        let ends_here = length > 1 && id.0[0].is_multiple_of(USUAL_LIST_LENGTH);
        if ends_here || length == MAX_LIST_LENGTH || index + 1 == ids.len() {
            let list_id = Id::of(&list, true);
            take(list_id, &list)?;
            lists.push(list_id);
            list.clear();
        }
    }
    Ok(lists)
}
