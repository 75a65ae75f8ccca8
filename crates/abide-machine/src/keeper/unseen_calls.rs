//! Looks in a dead agent's history for the calls that it had begun, and never announced.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use abide_agents::{Adapter, AdapterRecord, HistoryPlace};
use abide_core::UnseenCall;
use abide_core::problem::Result;
use abide_keeper::Mask;
use serde::{Deserialize, Serialize};

use crate::environment::Secrets;
use crate::serving::{Serving, files_under};

/// Unlike a keeper's log, a history is not masked, so reading one takes the thread's secrets.
#[derive(Serialize, Deserialize)]
pub struct ReadUnseenCalls {
    pub record: AdapterRecord,
    pub secrets: Secrets,
}

impl ReadUnseenCalls {
    pub(crate) fn serve(mut self, _: &Serving) -> Result<Vec<UnseenCall>> {
        let secrets = self.secrets.values();
        let mut calls = find_unseen_calls(self.record.adapter(), &secrets);
        // A call's arguments are JSON inside JSON, where a secret with a quote in it is not recognized.
        for UnseenCall { call, .. } in &mut calls {
            call.title = Mask::all(&secrets, &call.title);
            call.input = Mask::all(&secrets, &call.input);
        }
        Ok(calls)
    }
}

pub(super) fn find_unseen_calls(adapter: &dyn Adapter, secrets: &[String]) -> Vec<UnseenCall> {
    let mut unseen = Vec::new();
    let mut mask = Mask::new(secrets);
    for turn in adapter.open_turns() {
        // An agent that has saved no history has saved no call.
        let Some(file) = path_of(turn.history).and_then(|path| File::open(path).ok()) else { continue };
        let lines = BufReader::new(file).split(b'\n').map_while(std::io::Result::ok);
        let mut masked_lines = lines.map(|line| [mask.pass(&line), mask.finish()].concat());
        for call in adapter.unseen_calls(&turn.by, &mut masked_lines) {
            unseen.push(UnseenCall { by: turn.by.clone(), call });
        }
    }
    unseen
}

fn path_of(place: HistoryPlace) -> Option<PathBuf> {
    match place {
        HistoryPlace::File(path) => Some(path),
        HistoryPlace::Under { root, depth, ending } => {
            files_under(&root, depth).find(|path| path.to_string_lossy().ends_with(&ending))
        }
    }
}
