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
        // The longest is masked first, so that masking a secret inside it leaves no part of it showing.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let finders = secrets.into_iter().map(|secret| Finder::new(secret).into_owned());
        Self { secrets: finders.collect(), held: Vec::new() }
    }

    /// Masks a text that is already whole.
    pub fn all(secrets: &[String], text: &str) -> String {
        let mut mask = Self::new(secrets);
        let mut masked = mask.pass(text.as_bytes());
        masked.extend(mask.finish());
        String::from_utf8_lossy(&masked).into_owned()
    }

    /// Takes the next bytes of the stream, and returns those that are now safe to keep.
    pub fn pass(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut text = std::mem::take(&mut self.held);
        text.extend_from_slice(bytes);
        for secret in &self.secrets {
            text = replace_secret(text, secret);
        }
        let prefix_lengths = self.secrets.iter().map(|secret| secret_prefix_length(&text, secret.needle()));
        let bytes_to_hold = prefix_lengths.max().unwrap_or(0);
        self.held = text.split_off(text.len() - bytes_to_hold);
        text
    }

    /// Returns what was held back. At the end of the stream, it can no longer become a secret.
    pub fn finish(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

fn replace_secret(text: Vec<u8>, secret: &Finder) -> Vec<u8> {
    let mut masked = Vec::new();
    let mut copied_up_to = 0;
    for start in secret.find_iter(&text) {
        masked.extend_from_slice(&text[copied_up_to..start]);
        masked.extend_from_slice(MASK);
        copied_up_to = start + secret.needle().len();
    }
    if masked.is_empty() {
        return text;
    }
    masked.extend_from_slice(&text[copied_up_to..]);
    masked
}

/// Returns how many bytes at the end of `text` could be the start of `secret`. Only the last line counts,
/// so that a finished line is never held back.
fn secret_prefix_length(text: &[u8], secret: &[u8]) -> usize {
    let last_line = match memchr::memrchr(b'\n', text) {
        Some(newline) => &text[newline + 1..],
        None => text,
    };
    let mut longest_first = (1..secret.len()).rev();
    longest_first.find(|&length| last_line.ends_with(&secret[..length])).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_wherever_the_stream_is_cut() {
        let text = b"a sk-12345 b sk-12345sk-12345 sk-123\nsk-1";
        for size in 1..=text.len() {
            let mut mask = Mask::new(&["sk-12345".into()]);
            let mut out = Vec::new();
            for chunk in text.chunks(size) {
                out.extend(mask.pass(chunk));
            }
            out.extend(mask.finish());
            assert_eq!(out, b"a [masked] b [masked][masked] sk-123\nsk-1", "in chunks of {size}");
        }
    }
}
