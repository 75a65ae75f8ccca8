//! What models ask of abide's tools, and the promise that goes with it.

use abide_core::Code;
use abide_core::model::{DelegationTask, SpawnRequest, SubagentState};
use abide_core::view::SubagentView;

use crate::agent::Kind;
use crate::checks::subagents;
use crate::world::World;

const MAX_SEATS: usize = 5;

impl World {
    pub fn seat_of(&self, id: &str) -> Option<usize> {
        let number = self.engine.journal.reader().number(id).unwrap()?;
        self.seats.iter().position(|seat| seat.number == number)
    }

    pub fn children_of(&self, seat: usize) -> Vec<usize> {
        (0..self.seats.len()).filter(|&child| self.seats[child].parent == Some(seat)).collect()
    }

    /// As in the real host, a call waits until the logs of the thread and its children have been read.
    pub fn catch_up(&mut self, seat: usize) {
        while self.seats[seat].is_unheard && self.host.is_some() && self.serve(seat) {}
        self.children_of(seat).into_iter().for_each(|child| self.catch_up(child));
    }

    fn choose_errand(&mut self, seat: usize) -> (String, DelegationTask) {
        let call = format!("{:08x}-errand", self.rng.u32(..));
        let child =
            self.rng.choice(self.children_of(seat)).map(|child| self.look(child, |thread| thread.id.clone()));
        let task = match (self.rng.u8(..10), child) {
            (0..3, _) | (_, None) if self.seats.len() < MAX_SEATS => {
                let (name, prompt, agent) = ("Child".into(), "message-0-".into(), "claude".into());
                DelegationTask::Spawn(
                    SpawnRequest {
                        name,
                        prompt,
                        agent,
                        enforces_modes: true,
                        fingerprint: call.clone(),
                        ..SpawnRequest::default()
                    }
                    .into(),
                )
            }
            (3..5, Some(child)) => DelegationTask::Message { child, prompt: format!("task-{call}-") },
            (5, Some(child)) => DelegationTask::Stop(child),
            (6, Some(child)) => DelegationTask::Wait(vec![child]),
            _ => DelegationTask::Wait(Vec::new()),
        };
        (call, task)
    }

    /// Sends the call that the thread's agent is in, as `abide mcp` would. Returns whether anything came of it.
    pub fn run_errand(&mut self, index: usize) -> bool {
        let seat = &self.seats[index];
        let keeper = seat.keeper.as_ref().filter(|keeper| keeper.agent.is_some() && self.host.is_some());
        let errand = seat.session.errand.as_ref().filter(|errand| errand.reply.is_none());
        let Some((process, asked)) =
            keeper.zip(errand).map(|(keeper, errand)| (keeper.process, errand.asked.clone()))
        else {
            return false;
        };
        let (call, task) = asked.unwrap_or_else(|| self.choose_errand(index));
        self.catch_up(index);
        if self.host.is_none() {
            return false;
        }
        self.note("model calls a tool", (index, &call, &task));
        let before = self.engine.journal.cursor().clone();
        let result =
            self.engine.errand(self.now, self.seats[index].number, process, call.clone(), task.clone());
        self.learn_from(index, &call, &task, result.as_ref().ok());
        self.committed();
        let mut reply = result.unwrap_or_else(|problem| {
            assert!(problem.code != Code::Internal || self.is_disk_full, "{problem}");
            Some(problem.message)
        });
        if !self.is_calm && self.rng.u8(..10) == 0 {
            self.crash_host();
            reply = None;
        }
        let (is_answered, is_stop) = (reply.is_some(), matches!(task, DelegationTask::Stop(_)));
        self.seats[index].session.errand =
            Some(crate::agent::DelegationCall { asked: Some((call, task)), reply });
        if is_stop {
            self.hear_of_sleep();
        }
        is_answered || *self.engine.journal.cursor() != before
    }

    fn learn_from(
        &mut self,
        parent: usize,
        call: &str,
        task: &DelegationTask,
        reply: Option<&Option<String>>,
    ) {
        match (task, reply) {
            (DelegationTask::Spawn(job), Some(Some(_))) if self.seat_of(call).is_none() => {
                let number =
                    self.engine.journal.reader().number(call).unwrap().expect("a spawn makes a child");
                let kind = self.rng.choice(Kind::ALL).unwrap();
                self.seat(number, kind, Some(parent), job.prompt.clone());
            }
            (DelegationTask::Message { child, prompt }, Some(Some(_))) => {
                let child = self.seat_of(child).unwrap();
                let child = &mut self.seats[child];
                if !child.sent.contains(prompt) {
                    child.sent.push(prompt.clone());
                    (child.stopped_after, child.was_stopped) = (None, true);
                }
            }
            (DelegationTask::Stop(child), Some(_)) => self.excuse(self.seat_of(child).unwrap()),
            _ => {}
        }
    }

    pub fn check_delegation(&mut self, index: usize) {
        let page = self.page(index);
        let entries: Vec<_> = subagents(&page).filter(|entry| entry.agent.is_some()).collect();
        let stored = self.engine.journal.reader().children(&page.thread.id).unwrap().len();
        assert_eq!(
            (entries.len(), stored),
            (self.children_of(index).len(), entries.len()),
            "a spawn makes one child, with one entry"
        );
        for entry in entries {
            let child = self.seat_of(&entry.id).unwrap();
            self.each_run_is_reported_once(index, entry);
            let is_stopped = entry.state == SubagentState::Stopped;
            assert!(
                !is_stopped || self.seats[child].was_stopped,
                "no child is reported as stopped that nobody stopped"
            );
            let worked_ms: u64 = entry.history.iter().filter_map(|run| run.worked_ms).sum();
            let up_ms = self.up_ms_from(child);
            assert!(
                worked_ms <= up_ms,
                "no duration counts an outage: {} worked {worked_ms} ms of {up_ms}",
                entry.id
            );
            *self.tally.entry("a result is delivered").or_default() += entry.runs as u64;
        }
    }

    /// A child that waits for its own children is at work too.
    fn up_ms_from(&self, seat: usize) -> u64 {
        self.seats[seat].up_ms
            + self.children_of(seat).into_iter().map(|child| self.up_ms_from(child)).sum::<u64>()
    }

    fn each_run_is_reported_once(&self, parent: usize, entry: &SubagentView) {
        let history = &self.seats[parent].session.history;
        assert_eq!(entry.delivered, Some(true), "every result is delivered: {}", entry.id);
        for run in 1..=entry.runs {
            let mark = format!("[report-{run}-of-{}]", entry.id);
            let rows = history.iter().flat_map(|row| row.text.lines().map(move |line| (row, line)));
            let found: Vec<_> = rows.filter(|(_, line)| line.starts_with(&mark)).collect();
            assert!(!found.is_empty(), "the model misses no result: {mark} in {history:#?}");
            let is_unlabelled = |(_, line): &&(_, &str)| !line.contains("may have seen");
            assert!(
                !found[1..].iter().any(|found| is_unlabelled(&found)),
                "the model gets no result twice unlabelled: {mark} in {history:#?}"
            );
            assert!(found.iter().all(|(row, _)| !row.is_users), "a result is never the user's words: {mark}");
        }
    }
}
