//! Carries snapshots from one store to another, as only those pieces that the other lacks.
//!
//! A pack is the number of its manifests and their ids, and then each piece as its id, its length and its
//! deflated bytes. The numbers have four bytes. A pack is never stored, so this form can change.

use std::io::{self, BufRead, Read, Write};

use flate2::bufread::DeflateDecoder;
use rusqlite::Params;

use super::database::Store;
use super::manifest::keep;
use super::needed::Needed;
use super::piece::{ID_BYTES, Id};

/// No piece is as long as this, deflated or not.
const MAX_PIECE_BYTES: u64 = 64 << 10;

impl Store {
    /// The manifests of all its snapshots, whoever owns them.
    pub fn all_manifests(&self) -> io::Result<Vec<Id>> {
        self.manifests("SELECT DISTINCT manifest FROM kept", [])
    }

    fn manifests(&self, sql: &str, parameters: impl Params) -> io::Result<Vec<Id>> {
        self.ask(|connection| {
            connection.prepare(sql)?.query_map(parameters, |row| row.get(0).map(Id))?.collect()
        })
    }

    /// Packs all of an owner's snapshots, for a store that has the snapshots `known`.
    pub fn pack(&self, owner: &str, known: &[Id], to: &mut dyn Write) -> io::Result<()> {
        let mut theirs = Needed::default();
        for &id in known {
            if self.has(id)? {
                theirs.add_snapshot(self, id)?;
            }
        }
        let manifests = self.manifests("SELECT manifest FROM kept WHERE owner = ?1", [owner])?;
        let mut all = theirs.clone();
        write_number(to, manifests.len())?;
        for &id in &manifests {
            all.add_snapshot(self, id)?;
            to.write_all(&id.0)?;
        }
        for &id in all.pieces.difference(&theirs.pieces) {
            let deflated = self.deflated(id)?.ok_or_else(|| self.damaged())?;
            to.write_all(&id.0)?;
            write_number(to, deflated.len())?;
            to.write_all(&deflated)?;
        }
        Ok(())
    }

    /// Keeps a pack's snapshots for `owner`. The pack comes from another machine, so each piece has to match its
    /// id, and each snapshot has to be whole.
    pub fn unpack(&self, owner: &str, pack: &mut dyn BufRead) -> io::Result<()> {
        let mut manifests = Vec::new();
        for _ in 0..read_number(pack)? {
            manifests.push(read_id(pack)?);
        }
        while !pack.fill_buf()?.is_empty() {
            let id = read_id(pack)?;
            let length = read_number(pack)?;
            let mut deflated = Vec::new();
            pack.take(length.min(MAX_PIECE_BYTES)).read_to_end(&mut deflated)?;
            let mut piece = Vec::new();
            DeflateDecoder::new(&deflated[..]).take(MAX_PIECE_BYTES).read_to_end(&mut piece)?;
            if Id::of(&piece, id.is_list()) != id {
                return Err(bad_pack());
            }
            self.add_deflated(id, deflated)?;
        }

        let known = self.all_manifests()?;
        let mut needed = Needed::default();
        for &id in manifests.iter().filter(|id| !known.contains(id)) {
            needed.add_snapshot(self, id)?;
        }
        for &id in &needed.pieces {
            if !self.has(id)? {
                return Err(bad_pack());
            }
        }
        for &tree in &needed.trees {
            if !self.entries(tree)?.keys().all(|name| is_plain_name(name)) {
                return Err(bad_pack());
            }
        }
        self.save(|connection| keep(connection, owner, &manifests))
    }
}

/// Any other name would have a file written outside the working tree, or among git's own.
fn is_plain_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/') && !name.eq_ignore_ascii_case(b".git")
}

fn write_number(to: &mut dyn Write, number: usize) -> io::Result<()> {
    to.write_all(&u32::try_from(number).map_err(io::Error::other)?.to_le_bytes())
}

fn read_number(pack: &mut dyn BufRead) -> io::Result<u64> {
    let mut bytes = [0; 4];
    pack.read_exact(&mut bytes)?;
    Ok(u32::from_le_bytes(bytes).into())
}

fn read_id(pack: &mut dyn BufRead) -> io::Result<Id> {
    let mut id = [0; ID_BYTES];
    pack.read_exact(&mut id)?;
    Ok(Id(id))
}

fn bad_pack() -> io::Error {
    io::Error::other("the snapshots from the other machine are not sound")
}

#[cfg(test)]
mod tests {
    use super::is_plain_name;

    #[test]
    fn no_name_leads_out_of_the_working_tree() {
        for name in ["", ".", "..", "/etc", "a/../..", ".git", ".GIT"] {
            assert!(!is_plain_name(name.as_bytes()), "{name}");
        }
        for name in ["a", "...", ".gitignore", "odd é"] {
            assert!(is_plain_name(name.as_bytes()), "{name}");
        }
    }
}
