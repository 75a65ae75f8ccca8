//! The demo agent speaks the core's own terms, one JSON value to a line.

use abide_core::agent::{Command, Observation};
use serde::{Deserialize, Serialize};

use crate::json::parse_object;
use crate::{Adapter, Files, Launch, Output, Record, Setup};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demo {}

pub fn launch(setup: &Setup) -> Launch {
    let mode = setup.settings.mode.as_deref().unwrap_or("ask");
    Launch {
        args: vec![format!("--mode={mode}"), format!("--session={}", setup.session.unwrap_or(setup.seed))],
        env: Vec::new(),
        files: Vec::new(),
        ends_with_stdin: true,
        record: Record::Demo(Demo {}),
        handshake: Output::default(),
    }
}

impl Adapter for Demo {
    fn read(&mut self, line: &[u8], out: &mut Output) {
        out.see(serde_json::from_slice(line).unwrap_or_else(|_| match parse_object(line) {
            Ok(object) => Observation::Unknown(object.to_string()),
            Err(garbled) => *garbled,
        }));
    }

    fn write(&mut self, command: Command, _: &dyn Files, out: &mut Output) {
        out.lines.extend(serde_json::to_string(&command));
    }
}
