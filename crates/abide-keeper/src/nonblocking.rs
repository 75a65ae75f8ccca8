//! Reading pipes and sockets without waiting on them.

use std::io::{self, Read};

/// Whether the same call may succeed later.
pub fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

/// Returns what `source` has to give right now. A source that has ended or failed is set to `None`.
pub fn read_ready<'a>(source: &mut Option<impl Read>, buffer: &'a mut [u8]) -> &'a [u8] {
    let Some(reader) = source else { return &[] };
    match reader.read(buffer) {
        Ok(length) if length > 0 => &buffer[..length],
        Err(error) if is_transient(&error) => &[],
        Ok(_) | Err(_) => {
            *source = None;
            &[]
        }
    }
}
