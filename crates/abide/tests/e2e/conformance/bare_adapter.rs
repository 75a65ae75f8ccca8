//! An adapter with no agent, for the frames that a protocol has and that the real agent cannot be made to send.

use std::path::{Path, PathBuf};

use abide_agents::{AdapterRecord, Files, Output};
use abide_core::agent::{Command, Observation};
use abide_core::model::Attachment;
use serde_json::Value;

pub struct BareAdapter(AdapterRecord);

impl BareAdapter {
    pub fn new(record: Value) -> Self {
        Self(serde_json::from_value(record).unwrap())
    }

    pub fn read(&mut self, frame: Value) -> Output {
        let mut out = Output::default();
        self.0.adapter().read(frame.to_string().as_bytes(), &EmptyDisk, &mut out);
        out
    }

    pub fn write(&mut self, command: Command) -> Output {
        let mut out = Output::default();
        self.0.adapter().write(command, &EmptyDisk, &mut out);
        out
    }

    /// Reads a frame, and returns the texts of the notices that it gives.
    pub fn notices_for(&mut self, frame: Value) -> String {
        let mut notices = String::new();
        for observation in self.read(frame).observations {
            if let Observation::Notice(_, text) = observation {
                notices += &text;
            }
        }
        notices
    }
}

pub struct EmptyDisk;

impl Files for EmptyDisk {
    fn path(&self, attachment: &Attachment) -> PathBuf {
        PathBuf::from(&attachment.name)
    }

    fn read(&self, _: &Attachment) -> Option<Vec<u8>> {
        None
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Some(path.into())
    }

    fn read_text(&self, _: &Path) -> Option<String> {
        None
    }
}
