//! The keeper's end of its connection to a host. It never blocks: a host that stops reading only falls behind.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use crate::frame::{self, Frame};
use crate::log::Log;
use crate::nonblocking::{is_transient, read_ready};
use crate::protocol::{Hello, Order};

pub enum HostMessage {
    Input { number: u64, line: Vec<u8> },
    Order(Order),
}

#[derive(Default)]
pub struct HostConnection {
    /// This is `None` while no host is connected.
    pub stream: Option<UnixStream>,
    /// The start of a frame whose rest has not arrived.
    unparsed: Vec<u8>,
    unsent_hello: Vec<u8>,
    /// How far the log has been sent. This is `None` until the host asks for the log.
    sent_position: Option<u64>,
}

impl HostConnection {
    pub fn open(stream: UnixStream, hello: &Hello) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let mut unsent_hello = Vec::new();
        frame::put_json(&mut unsent_hello, frame::HELLO, 0, hello);
        Ok(Self { stream: Some(stream), unparsed: Vec::new(), unsent_hello, sent_position: None })
    }

    pub fn is_open(&self) -> bool {
        self.stream.is_some()
    }

    /// Returns only whole messages, so a host that dies in mid-write leaves no half line for the agent.
    /// A frame that is damaged or too long closes the connection.
    pub fn receive(&mut self, buffer: &mut [u8]) -> Vec<HostMessage> {
        let arrived = read_ready(&mut self.stream, buffer);
        self.unparsed.extend_from_slice(arrived);
        let mut messages = Vec::new();
        let mut parsed_bytes = 0;
        loop {
            match Frame::parse(&self.unparsed[parsed_bytes..]) {
                Ok(Some(frame)) => {
                    parsed_bytes += frame.size();
                    if let Some(message) = decode(&frame) {
                        messages.push(message);
                    }
                }
                Ok(None) => break,
                Err(_) => {
                    self.stream = None;
                    break;
                }
            }
        }
        if parsed_bytes > 0 {
            self.unparsed = self.unparsed.split_off(parsed_bytes);
        }
        messages
    }

    pub fn follow_from(&mut self, position: u64) {
        self.sent_position = Some(position);
    }

    pub fn has_more_to_send(&self, log: &Log) -> bool {
        !self.unsent_hello.is_empty() || self.sent_position.is_some_and(|sent| sent < log.end())
    }

    /// Sends as much of the hello and the log as the socket takes now.
    pub fn send(&mut self, log: &Log, buffer: &mut [u8]) {
        if let Err(error) = self.try_send(log, buffer)
            && !is_transient(&error)
        {
            // The stream stays until its end is read, because the host's last orders may still be in it.
            self.sent_position = None;
            self.unsent_hello = Vec::new();
        }
    }

    fn try_send(&mut self, log: &Log, buffer: &mut [u8]) -> io::Result<()> {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        while !self.unsent_hello.is_empty() {
            let written = stream.write(&self.unsent_hello)?;
            self.unsent_hello.drain(..written);
        }
        let Some(position) = &mut self.sent_position else { return Ok(()) };
        while (log.start()..log.end()).contains(position) {
            let length = log.read(*position, buffer)?;
            let written = stream.write(&buffer[..length])?;
            *position += written as u64;
        }
        Ok(())
    }
}

/// Returns `None` for a frame that this keeper does not understand.
fn decode(frame: &Frame) -> Option<HostMessage> {
    match frame.kind {
        frame::INPUT => {
            let (number, line) = frame.payload.split_first_chunk()?;
            Some(HostMessage::Input { number: u64::from_le_bytes(*number), line: line.to_vec() })
        }
        frame::ORDER => serde_json::from_slice(frame.payload).ok().map(HostMessage::Order),
        _ => None,
    }
}
