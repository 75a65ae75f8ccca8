//! A tool's output that an agent saved in a file, since it was too long for its model.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use abide_keeper::Mask;

const MAX_OUTPUT_BYTES: usize = 4 << 20;
/// The outputs that one piece of a keeper's log names are all in memory at once.
const MAX_BYTES_AT_ONCE: usize = 16 << 20;

/// How much is read of each output, when this many are read together.
pub fn bytes_for_each(outputs: usize) -> usize {
    MAX_OUTPUT_BYTES.min(MAX_BYTES_AT_ONCE / outputs.max(1))
}

/// Returns the output with its secrets masked. Of one that is longer than `max_bytes`, it returns the two ends.
pub fn read(path: &Path, max_bytes: usize, secrets: &[String]) -> Option<String> {
    // Opening a pipe would wait for ever.
    let length = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let file = File::open(path).ok()?;
    let read_masked = |offset: u64, count: usize| {
        let mut bytes = vec![0; count];
        file.read_exact_at(&mut bytes, offset).ok()?;
        Some(Mask::all(secrets, &String::from_utf8_lossy(&bytes)))
    };
    if length <= max_bytes as u64 {
        return read_masked(0, length as usize);
    }

    let half = max_bytes / 2;
    let start = read_masked(0, half)?;
    let end = read_masked(length - half as u64, half)?;
    // A cut may have left a part of a secret, which no mask finds. So as much again is dropped at each cut.
    let longest_secret = secrets.iter().map(String::len).max().unwrap_or_default();
    let start = &start[..start.floor_char_boundary(start.len().saturating_sub(longest_secret))];
    let end = &end[end.ceil_char_boundary(longest_secret)..];
    Some(format!("{start}\n[abide left out the middle. All {length} bytes are in {}]\n{end}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_secret_shows_wherever_a_long_output_is_cut() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), format!("<{}>", "é ЖЖЖЖЖЖ ".repeat(40))).unwrap();
        for max_bytes in 100..200 {
            let text = read(file.path(), max_bytes, &["ЖЖЖЖЖЖ".into()]).unwrap();
            assert!(!text.contains('Ж'), "{text}");
            assert!(text.starts_with("<é [masked]") && text.ends_with("[masked] >"), "{text}");
            assert!(text.contains("left out the middle"));
        }
    }
}
