//! Masks secrets in a stream of bytes. The keeper does it, since only it knows them after a host's
//! death, and since they must not reach its log.

use memchr::memmem::Finder;

const MASK: &[u8] = b"[masked]";

pub struct Mask {
    secrets: Vec<Finder<'static>>,
    /// The end of the stream so far, where it could be the start of a secret.
    held: Vec<u8>,
}

impl Mask {
    pub fn new(secrets: &[String]) -> Self {
        let mut secrets: Vec<_> = secrets.iter().filter(|secret| !secret.is_empty()).collect();
        // Longest first, so that a secret inside another leaves no part of it.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { secrets: secrets.into_iter().map(|s| Finder::new(s).into_owned()).collect(), held: Vec::new() }
    }

    pub fn all(secrets: &[String], text: &str) -> String {
        let mut mask = Self::new(secrets);
        String::from_utf8_lossy(&[mask.pass(text.as_bytes()), mask.finish()].concat()).into_owned()
    }

    /// The next bytes that are safe to keep.
    pub fn pass(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut text = std::mem::take(&mut self.held);
        text.extend_from_slice(bytes);
        for secret in &self.secrets {
            text = replace(text, secret);
        }
        let doubtful = self.secrets.iter().map(|secret| overlap(&text, secret.needle())).max().unwrap_or(0);
        self.held = text.split_off(text.len() - doubtful);
        text
    }

    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

fn replace(text: Vec<u8>, secret: &Finder) -> Vec<u8> {
    let (mut masked, mut copied) = (Vec::new(), 0);
    for start in secret.find_iter(&text) {
        masked.extend_from_slice(&text[copied..start]);
        masked.extend_from_slice(MASK);
        copied = start + secret.needle().len();
    }
    if copied == 0 {
        return text;
    }
    masked.extend_from_slice(&text[copied..]);
    masked
}

/// How many bytes at the end of the last line begin `secret`. A finished line is never held back.
fn overlap(text: &[u8], secret: &[u8]) -> usize {
    let last_line = &text[memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)..];
    (1..secret.len()).rev().find(|&length| last_line.ends_with(&secret[..length])).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_is_cut() {
        let text = b"a sk-12345 b sk-12345sk-12345 sk-123\nsk-1";
        for size in 1..=text.len() {
            let mut mask = Mask::new(&["sk-12345".into()]);
            let mut out: Vec<u8> = text.chunks(size).flat_map(|chunk| mask.pass(chunk)).collect();
            out.extend(mask.finish());
            assert_eq!(out, b"a [masked] b [masked][masked] sk-123\nsk-1", "in chunks of {size}");
        }
    }
}
