//! The demo agent speaks the core's own terms, one JSON value to a line.

use abide_core::agent::{Command, Observation};
use serde::{Deserialize, Serialize};

use crate::json::parse_object;
use crate::protocol::Facts;
use crate::{Adapter, EndBy, Feature, Files, History, Launch, Output, Record, Setup};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demo {}

pub const FACTS: Facts = Facts {
    launch,
    features: &[Feature::EnforcesModes, Feature::Steer, Feature::Subagents, Feature::StopTurn],
    ..Facts::PLAIN
};

fn launch(setup: &Setup) -> Launch {
    let mode = setup.settings.mode.as_ref().map(abide_core::model::Mode::name).unwrap_or("ask");
    Launch {
        bridge: None,
        args: vec![format!("--mode={mode}"), format!("--session={}", setup.session.unwrap_or(setup.seed))],
        env: Vec::new(),
        files: Vec::new(),
        end_by: EndBy::ClosingStdin,
        record: Record::Demo(Demo {}),
        handshake: Output::default(),
    }
}

impl Adapter for Demo {
    fn read(&mut self, line: &[u8], _: &dyn Files, out: &mut Output) {
        out.see(serde_json::from_slice(line).unwrap_or_else(|_| match parse_object(line) {
            Ok(object) => Observation::Unknown(object.to_string()),
            Err(garbled) => *garbled,
        }));
    }

    fn history(&self) -> Option<History> {
        Some(History::Taken)
    }

    fn write(&mut self, command: Command, _: &dyn Files, out: &mut Output) {
        out.lines.extend(serde_json::to_string(&command));
    }
}
