//! A request to a forge's API, and its response as `gh api --include` and `curl --include` print it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub enum Request<'a> {
    Get {
        path: &'a str,
        etag: Option<&'a str>,
    },
    Post {
        path: &'a str,
        body: &'a Value,
    },
    /// The answer is text of any length, of which only the end matters.
    GetLog {
        path: &'a str,
    },
}

impl Request<'_> {
    pub fn path(&self) -> &str {
        match self {
            Request::Get { path, .. } | Request::Post { path, .. } | Request::GetLog { path } => path,
        }
    }

    /// Returns how much of each end of the response is kept. JSON that is longer than both cannot be read.
    pub fn kept_bytes(&self) -> usize {
        match self {
            Request::Get { .. } | Request::Post { .. } => 16 << 20,
            Request::GetLog { .. } => 256 << 10,
        }
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// The names are in lower case.
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Response {
    /// Returns `None` unless the output starts with a whole head. Lines may end in either way: `gh` mixes them.
    pub fn parse(mut output: &[u8]) -> Option<Self> {
        let status_line = take_line(&mut output)?;
        let status = status_line.strip_prefix("HTTP/")?.split(' ').nth(1)?.parse().ok()?;
        let mut headers = BTreeMap::new();
        loop {
            let line = take_line(&mut output)?;
            let Some((name, value)) = line.split_once(':') else { break };
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        let is_interim = status < 200;
        if is_interim {
            return Self::parse(output);
        }
        Some(Self { status, headers, body: output.to_vec() })
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn number_in_header(&self, name: &str) -> Option<u64> {
        self.header(name)?.parse().ok()
    }
}

fn take_line(text: &mut &[u8]) -> Option<String> {
    let end = text.iter().position(|&byte| byte == b'\n')?;
    let line = String::from_utf8_lossy(&text[..end]).trim_end().to_owned();
    *text = &text[end + 1..];
    Some(line)
}

/// Makes any text one segment of a path or one value of a query. That also hides `{branch}` and `:owner` from `gh`,
/// which would fill them in.
pub fn escape(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, ESCAPED).to_string()
}
