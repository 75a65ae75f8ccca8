//! One thread's part in a commit: inputs go through the adapter and the core, and outcomes into the batch.

use std::collections::BTreeMap;
use std::mem;

use abide_agents::{AdapterRecord, Output};
use abide_core::agent::Observation;
use abide_core::model::{Ending, Id, TextChange, Time};
use abide_core::view::Alerts;
use abide_core::{Event, Input, Memory, Outcome, Policy, Recipient, Thread, ThreadMessage, UserCall};
use abide_journal::{AgentLink, Batch, Changed, ThreadNumber};
use abide_keeper::protocol::{Cause, Note};
use abide_keeper::{Entry, MAX_LINE_BYTES};

use super::Loaded;
use crate::attachments::Attachments;
use abide_core::problem::Result;

/// What has happened to a thread since the commit began.
pub(super) struct Visit {
    pub loaded: Loaded,
    /// Whether clients must not be told before the commit is on the disk.
    pub must_flush: bool,
    /// Those that held before.
    pub alerts: Alerts,
    last_event: Id,
    link_changed: bool,
    /// The rows that have changed, for clients.
    rows: Memory,
    deltas: BTreeMap<Id, String>,
}

pub struct Work<'a, 'batch> {
    pub batch: &'a mut Batch<'batch>,
    pub number: ThreadNumber,
    pub thread_messages: Vec<(Time, Recipient, Input)>,
    pub reply: Option<String>,
    visit: &'a mut Visit,
    attachments: &'a Attachments,
}

impl Visit {
    pub fn new(loaded: Loaded) -> Self {
        let (last_event, rows, deltas) = (loaded.thread.last_event, Memory::default(), BTreeMap::new());
        Self {
            alerts: loaded.thread.alerts(),
            loaded,
            must_flush: false,
            last_event,
            link_changed: false,
            rows,
            deltas,
        }
    }

    /// Returns what clients are to be told.
    pub fn save(&mut self, batch: &mut Batch, number: ThreadNumber) -> Result<Option<Changed>> {
        let thread_changed = self.loaded.thread.last_event != self.last_event;
        if thread_changed {
            batch.save_thread(number, &self.loaded.thread)?;
        }
        if let Some((link, record)) = self.loaded.link.as_mut().filter(|_| self.link_changed) {
            link.adapter = serde_json::to_string(record).expect("an adapter is plain data");
            batch.save_link(number, link)?;
        }
        let Memory { responses, mut items, subagents, .. } = mem::take(&mut self.rows);
        for roster in subagents.values().filter_map(|subagent| subagent.roster) {
            items.extend(batch.past(number, |past| past.item(roster))?.map(|item| (roster, item)));
        }
        let changed = Changed {
            thread: thread_changed,
            responses: responses.into_values().collect(),
            items: items.into_values().collect(),
            deltas: mem::take(&mut self.deltas).into_iter().collect(),
        };
        Ok((changed.thread || !changed.deltas.is_empty()).then_some(changed))
    }
}

impl<'a, 'batch> Work<'a, 'batch> {
    pub(super) fn new(
        batch: &'a mut Batch<'batch>,
        number: Option<ThreadNumber>,
        visit: &'a mut Visit,
        attachments: &'a Attachments,
    ) -> Self {
        Self {
            batch,
            number: number.unwrap_or_default(),
            thread_messages: Vec::new(),
            reply: None,
            visit,
            attachments,
        }
    }

    pub fn thread(&self) -> &Thread {
        &self.visit.loaded.thread
    }

    pub fn begin_thread(&mut self, (thread, outcome): (Thread, Outcome)) -> Result<()> {
        self.number = self.batch.add_thread(&thread.id)?;
        self.visit.loaded.thread = thread;
        self.store(self.thread().created_at, outcome)
    }

    /// Returns the id of the message, if the call sends one.
    pub fn call(&mut self, now: Time, call: UserCall) -> Result<Option<Id>> {
        let message = matches!(call, UserCall::Send(_)).then(|| self.thread().next_id());
        self.handle(now, Input::User(call))?;
        Ok(message)
    }

    pub fn handle(&mut self, at: Time, input: Input) -> Result<()> {
        let thread = &mut self.visit.loaded.thread;
        let outcome = self.batch.past(self.number, |past| thread.handle(at, input, past))??;
        self.store(at, outcome)
    }

    /// Takes what another thread has sent.
    pub fn read(&mut self, at: Time, input: Input) -> Result<()> {
        if let Input::ThreadMessage(ThreadMessage::Born(birth)) = &input {
            self.number = self.batch.add_thread(&birth.id)?;
        }
        self.handle(at, input)
    }

    pub fn advance(&mut self, now: Time, policy: Policy) -> Result<()> {
        loop {
            let before = self.thread().last_event;
            self.handle(now, Input::Advance(policy))?;
            if self.thread().last_event == before {
                return Ok(());
            }
        }
    }

    fn store(&mut self, at: Time, outcome: Outcome) -> Result<()> {
        let Outcome { events, rows, texts, commands, thread_messages, reply } = outcome;
        self.thread_messages.extend(thread_messages.into_iter().map(|(to, input)| (at, to, input)));
        self.reply = reply.or(self.reply.take());
        self.batch.append(self.number, self.thread().last_event, &events)?;
        // After a power cut its id could go to another request, and a late answer would approve that one.
        self.visit.must_flush |= events.iter().any(|(_, event)| matches!(event, Event::RequestOpened(_)));
        for row in rows {
            self.batch.put(self.number, &row)?;
            self.visit.rows.put(row);
        }
        for change in texts {
            if let TextChange::Append { id, text } = &change {
                self.visit.deltas.entry(*id).or_default().push_str(text);
            }
            self.batch.write(self.number, change)?;
        }
        self.batch.index(self.number, self.visit.loaded.thread.last_event, &events)?;
        for (_, event) in &events {
            match event {
                Event::SessionSeen(session) => self.batch.claim_session(session, self.number)?,
                Event::Trusted(digests) => self.batch.trust(digests)?,
                _ => {}
            }
        }
        if self.thread().process.is_none() && self.visit.loaded.link.take().is_some() {
            self.batch.drop_link(self.number)?;
        }
        for command in commands {
            let (files, mut output) = (self.attachments.of(&self.thread().id), Output::default());
            self.visit
                .loaded
                .link
                .iter_mut()
                .for_each(|(_, record)| record.adapter().write(command.clone(), &files, &mut output));
            self.take(at, output)?;
        }
        Ok(())
    }

    pub fn open_link(&mut self, now: Time, record: AdapterRecord, handshake: Output) -> Result<()> {
        self.visit.loaded.link = Some((AgentLink::default(), record));
        self.visit.loaded.flushed_position = 0;
        self.take(now, handshake)
    }

    fn take(&mut self, at: Time, Output { observations, lines, catalog }: Output) -> Result<()> {
        self.visit.link_changed = true;
        if let Some((link, _)) = &mut self.visit.loaded.link {
            for line in lines {
                link.written += 1;
                self.batch.post(self.number, link.written, &line)?;
            }
        }
        if let Some(catalog) = catalog {
            self.batch.save_catalog(
                &self.visit.loaded.thread.agent,
                &self.visit.loaded.thread.dir,
                &catalog,
            )?;
        }
        observations.into_iter().try_for_each(|observation| self.handle(at, Input::Agent(observation)))
    }

    pub fn ingest(&mut self, records: Vec<abide_keeper::Record>, position: u64) -> Result<()> {
        let files = self.attachments.of(&self.thread().id);
        for abide_keeper::Record { at_ms, entry } in records {
            let (at, mut output) = (Time(at_ms), Output::default());
            let Some((link, record)) = &mut self.visit.loaded.link else { return Ok(()) };
            (link.position, link.last_sign) = (position, Some(at));
            match entry {
                Entry::Line(line) => record.adapter().read(&line, &files, &mut output),
                Entry::Oversized { bytes } => output.observations.push(Observation::Garbled(format!(
                    "it has {} MiB, over the limit of {} MiB",
                    bytes.div_ceil(1 << 20),
                    MAX_LINE_BYTES >> 20
                ))),
                Entry::Note(note) => self.note(at, note)?,
            }
            self.take(at, output)?;
        }
        Ok(())
    }

    fn note(&mut self, at: Time, note: Note) -> Result<()> {
        let input = match note {
            Note::Accepted { number } => return Ok(self.batch.confirm(self.number, number)?),
            Note::Started { pid, birth } => Input::Started { pid, birth },
            Note::Failed { error } => Input::Agent(Observation::StartRefused(format!(
                "{} could not be run: {error}",
                self.thread().agent
            ))),
            Note::Slept { ms } => Input::Slept { ms },
            // Any other order to end an agent is in the journal before it is given, and stands.
            Note::Ending { cause: Cause::Ordered | Cause::Abandoned } => Input::Ending(Ending::Shutdown),
            Note::Ending { cause: Cause::Signal } => Input::Ending(Ending::Keeper),
            Note::Ending { cause: Cause::LogFailed } => Input::Ending(Ending::DiskFull),
            // An exit counts once all that the agent left behind has been seen to.
            Note::Exited { .. } | Note::Heartbeat | Note::Unknown => return Ok(()),
        };
        self.handle(at, input)
    }
}
