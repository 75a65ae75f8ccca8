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

/// A stream of server-sent events.
pub struct Events(BufReader<TcpStream>);

/// A reply whose head has been read, and whose body has not.
struct OpenReply {
    status: u16,
    body: BufReader<TcpStream>,
}

impl Http {
    /// Returns this client with one header replaced. An empty value leaves the header out.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(known, _)| known != name);
        if !value.is_empty() {
            client.headers.push((name.into(), value.into()));
        }
        client
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path, &Value::Null)
    }

    pub fn call(&self, method: &str, path: &str, body: &Value) -> Reply {
        self.try_call(method, path, body).expect("the host hung up")
    }

    /// Returns `None` if the host dies before it answers.
    pub fn try_call(&self, method: &str, path: &str, body: &Value) -> Option<Reply> {
        let mut reply = self.send(method, path, body)?;
        let mut text = String::new();
        reply.body.read_to_string(&mut text).ok()?;
        let body = if text.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text}"))
        };
        Some(Reply { status: reply.status, body })
    }

    pub fn events(&self, path: &str) -> Events {
        let reply = self.send("GET", path, &Value::Null).expect("the host hung up");
        assert_eq!(reply.status, 200);
        Events(reply.body)
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Option<OpenReply> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut request = format!("{method} {path} HTTP/1.0\r\n");
        for (name, value) in &self.headers {
            request += &format!("{name}: {value}\r\n");
        }
        request += &format!("Content-Type: application/json\r\nContent-Length: {}\r\n\r\n", body.len());
        request += &body;

        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(*PATIENCE)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();

        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let status_line = head.first()?;
        let status = status_line.split(' ').nth(1)?.parse().ok()?;
        Some(OpenReply { status, body: reader })
    }
}

impl Iterator for Events {
    /// An event's name and data. A keep-alive comment has neither.
    type Item = (String, Value);

    fn next(&mut self) -> Option<Self::Item> {
        let mut name = String::new();
        let mut data = Value::Null;
        for line in self.0.by_ref().lines().map_while(Result::ok) {
            if line.is_empty() {
                return Some((name, data));
            }
            if let Some(value) = line.strip_prefix("event: ") {
                name = value.into();
            } else if let Some(value) = line.strip_prefix("data: ") {
                data = serde_json::from_str(value).unwrap();
            }
        }
        None
    }
}
