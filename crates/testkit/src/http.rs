//! Just enough of an HTTP client to call the API as a script would. HTTP/1.0 spares it chunked replies.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::PATIENCE;

#[derive(Clone)]
pub struct Http {
    pub address: String,
    pub headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub body: Value,
}

pub struct Events(BufReader<TcpStream>);

impl Http {
    /// Replaces a header. An empty value leaves it out.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut headers: Vec<_> = self.headers.iter().filter(|(known, _)| known != name).cloned().collect();
        headers.extend((!value.is_empty()).then(|| (name.into(), value.into())));
        Self { address: self.address.clone(), headers }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path, &Value::Null)
    }

    pub fn call(&self, method: &str, path: &str, body: &Value) -> Reply {
        self.try_call(method, path, body).expect("the host hung up")
    }

    /// `None` if the host dies before it answers.
    pub fn try_call(&self, method: &str, path: &str, body: &Value) -> Option<Reply> {
        let ((status, mut reader), mut text) = (self.open(method, path, body)?, String::new());
        reader.read_to_string(&mut text).ok()?;
        Some(Reply {
            status,
            body: serde_json::from_str(if text.is_empty() { "null" } else { &text })
                .unwrap_or_else(|_| panic!("not JSON: {text}")),
        })
    }

    pub fn events(&self, path: &str) -> Events {
        let (status, reader) = self.open("GET", path, &Value::Null).expect("the host hung up");
        assert_eq!(status, 200);
        Events(reader)
    }

    fn open(&self, method: &str, path: &str, body: &Value) -> Option<(u16, BufReader<TcpStream>)> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let content = format!("Content-Type: application/json\r\nContent-Length: {}\r\n", body.len());
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(*PATIENCE)).unwrap();
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{headers}{content}\r\n{body}").as_bytes())
            .unwrap();
        let mut reader = BufReader::new(stream);
        let head: Vec<_> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        Some((head.first()?.split(' ').nth(1)?.parse().ok()?, reader))
    }
}

impl Iterator for Events {
    /// An event's name and data. A keep-alive comment has neither.
    type Item = (String, Value);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut name, mut data) = Default::default();
        for line in self.0.by_ref().lines().map_while(Result::ok) {
            match line.split_once(": ") {
                Some(("event", value)) => name = value.into(),
                Some(("data", value)) => data = serde_json::from_str(value).unwrap(),
                _ if line.is_empty() => return Some((name, data)),
                _ => {}
            }
        }
        None
    }
}
