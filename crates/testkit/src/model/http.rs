//! The responses of the stand-in, one on each connection.

use std::fmt::Display;
use std::io::{self, Write};
use std::net::TcpStream;

use serde_json::Value;

/// Sends a whole response. Each of `extra_headers` ends with its own line break.
pub fn respond(stream: &mut TcpStream, status: u16, extra_headers: &str, body: &Value) -> io::Result<()> {
    let body = body.to_string();
    let length = body.len();
    let headers =
        format!("content-type: application/json\r\ncontent-length: {length}\r\nconnection: close\r\n");
    let response = format!("HTTP/1.1 {status} Scripted\r\n{headers}{extra_headers}\r\n{body}");
    stream.write_all(response.as_bytes())
}

/// A response that is made of server-sent events.
pub struct EventStream(TcpStream);

impl EventStream {
    pub fn begin(mut stream: TcpStream) -> io::Result<Self> {
        let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";
        stream.write_all(head.as_bytes())?;
        Ok(Self(stream))
    }

    pub fn send_data(&mut self, data: impl Display) -> io::Result<()> {
        self.0.write_all(format!("data: {data}\n\n").as_bytes())
    }

    /// The data is put together by hand so that `type` comes first, as it does from the real APIs.
    pub fn send_named(&mut self, kind: &str, fields: Value) -> io::Result<()> {
        let mut members = format!(r#""type":"{kind}""#);
        for (name, value) in fields.as_object().unwrap() {
            members += &format!(r#","{name}":{value}"#);
        }
        self.0.write_all(format!("event: {kind}\ndata: {{{members}}}\n\n").as_bytes())
    }
}
