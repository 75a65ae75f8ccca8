//! The keeper's end of its connection to a host. It never blocks: a host that stops reading only falls behind.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;

use crate::agent::{is_transient, read_ready};
use crate::frame::{self, Frame};
use crate::log::Log;
use crate::protocol::{Hello, Order};

pub enum Received {
    Input { number: u64, line: Vec<u8> },
    Order(Order),
}

#[derive(Default)]
pub struct Link {
    pub stream: Option<UnixStream>,
    unparsed: Vec<u8>,
    greeting: Vec<u8>,
    /// How far the log has been sent, once the host has asked for it.
    pub sent: Option<u64>,
}

impl Link {
    pub fn open(stream: UnixStream, hello: &Hello) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let mut link = Self { stream: Some(stream), ..Self::default() };
        frame::put_json(&mut link.greeting, frame::HELLO, 0, hello);
        Ok(link)
    }

    /// Only whole frames come out, so a host that dies in mid-write leaves no half line for the agent.
    pub fn receive(&mut self, buffer: &mut [u8]) -> Vec<Received> {
        self.unparsed.extend_from_slice(read_ready(&mut self.stream, buffer));
        let (mut received, mut parsed) = (Vec::new(), 0);
        loop {
            match Frame::parse(&self.unparsed[parsed..]) {
                Ok(Some(frame)) => {
                    parsed += frame.size();
                    received.extend(decode(&frame));
                }
                Ok(None) => break,
                Err(_) => break self.stream = None,
            }
        }
        if parsed > 0 {
            self.unparsed = self.unparsed.split_off(parsed);
        }
        received
    }

    pub fn is_behind(&self, log: &Log) -> bool {
        !self.greeting.is_empty() || self.sent.is_some_and(|sent| sent < log.end())
    }

    pub fn offer(&mut self, log: &Log, buffer: &mut [u8]) {
        match self.try_offer(log, buffer) {
            Err(error) if is_transient(&error) => {}
            // The stream stays until its end is read: the host's last orders may still be in it.
            Err(_) => (self.sent, self.greeting) = (None, Vec::new()),
            Ok(()) => {}
        }
    }

    fn try_offer(&mut self, log: &Log, buffer: &mut [u8]) -> io::Result<()> {
        let Some(stream) = &mut self.stream else { return Ok(()) };
        while !self.greeting.is_empty() {
            let written = stream.write(&self.greeting)?;
            self.greeting.drain(..written);
        }
        while let Some(sent) = self.sent.as_mut().filter(|sent| (log.start()..log.end()).contains(sent)) {
            let length = log.read(*sent, buffer)?;
            *sent += stream.write(&buffer[..length])? as u64;
        }
        Ok(())
    }
}

fn decode(frame: &Frame) -> Option<Received> {
    match frame.kind {
        frame::INPUT => {
            let (number, line) = frame.payload.split_first_chunk()?;
            Some(Received::Input { number: u64::from_le_bytes(*number), line: line.to_vec() })
        }
        frame::ORDER => serde_json::from_slice(frame.payload).ok().map(Received::Order),
        _ => None,
    }
}
