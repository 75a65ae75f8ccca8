//! A request as one of the stand-ins reads it from a connection.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::net::TcpStream;

pub struct HttpRequest {
    pub method: String,
    /// The path, without any query.
    pub path: String,
    pub query: String,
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
        let body = if headers.contains_key("transfer-encoding") {
            read_chunks(&mut reader)?
        } else {
            let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
            read_bytes(&mut reader, length)?
        };

        let path_and_query = parsed.path.unwrap_or_default();
        let (path, query) = path_and_query.split_once('?').unwrap_or((path_and_query, ""));
        let method = parsed.method.unwrap_or_default();
        Ok(Self { method: method.into(), path: path.into(), query: query.into(), headers, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

fn read_bytes(reader: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_chunks(reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let mut line = String::new();
        reader.read_line(&mut line)?;
        let length = usize::from_str_radix(line.trim_end(), 16).map_err(io::Error::other)?;
        body.extend(read_bytes(reader, length)?);
        read_bytes(reader, "\r\n".len())?;
        if length == 0 {
            return Ok(body);
        }
    }
}
