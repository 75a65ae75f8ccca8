//! Just enough of an HTTP server for one request on each connection.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

pub struct HttpRequest {
    /// The path, without any query.
    pub path: String,
    /// The first value of each header, by its name in lower case.
    headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl HttpRequest {
    pub fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let length = reader.read_until(b'\n', &mut head)?;
            if length == 0 {
                break;
            }
        }
        let mut room_for_headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut room_for_headers);
        parsed.parse(&head).map_err(io::Error::other)?;

        let mut headers: HashMap<String, String> = HashMap::new();
        for header in parsed.headers.iter() {
            let value = String::from_utf8_lossy(header.value).into_owned();
            headers.entry(header.name.to_ascii_lowercase()).or_insert(value);
        }
        let body_length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = vec![0; body_length];
        reader.read_exact(&mut body)?;

        let path_and_query = parsed.path.unwrap_or_default();
        let path = path_and_query.split('?').next().unwrap_or_default();
        Ok(Self { path: path.into(), headers, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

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
