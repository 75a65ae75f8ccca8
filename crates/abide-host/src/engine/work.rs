//! One transaction on one thread: inputs go through the adapter and the core, and outcomes into the batch.

use std::collections::BTreeMap;

use abide_agents::{Output, Record};
use abide_core::agent::Observation;
use abide_core::model::{Ending, Id, TextChange, Time};
use abide_core::{Call, Event, Input, Memory, Outcome, Policy, Thread};
use abide_journal::{Batch, Changed, Link, Number};
use abide_keeper::protocol::{Cause, Note};
use abide_keeper::{Entry, MAX_LINE_BYTES};

use super::Loaded;
use crate::attachments::Attachments;
use crate::problem::Result;

pub struct Work<'a> {
    pub batch: Batch<'a>,
    pub number: Number,
    /// Whether clients must not be told before the commit is on the disk.
    pub must_flush: bool,
    loaded: &'a mut Loaded,
    attachments: &'a Attachments,
    last_event: Id,
    link_changed: bool,
    /// The rows that have changed, for clients.
    rows: Memory,
    deltas: BTreeMap<Id, String>,
}

impl<'a> Work<'a> {
    pub(super) fn new(
        batch: Batch<'a>,
        number: Option<Number>,
        loaded: &'a mut Loaded,
        attachments: &'a Attachments,
    ) -> Self {
        Self {
            batch,
            number: number.unwrap_or_default(),
            must_flush: false,
            last_event: loaded.thread.last_event,
            loaded,
            attachments,
            link_changed: false,
            rows: Memory::default(),
            deltas: BTreeMap::new(),
        }
    }

    pub fn thread(&self) -> &Thread {
        &self.loaded.thread
    }

    pub fn begin_thread(&mut self, (thread, outcome): (Thread, Outcome)) -> Result<()> {
        self.number = self.batch.add_thread(&thread.id)?;
        self.loaded.thread = thread;
        self.store(self.thread().created_at, outcome)
    }

    /// Returns the id of the message, if the call sends one.
    pub fn call(&mut self, now: Time, call: Call) -> Result<Option<Id>> {
        let message = matches!(call, Call::Send(_)).then(|| self.thread().next_id());
        self.handle(now, Input::User(call))?;
        Ok(message)
    }

    pub fn handle(&mut self, at: Time, input: Input) -> Result<()> {
        let thread = &mut self.loaded.thread;
        let outcome = self.batch.reader().past(self.number, |past| thread.handle(at, input, past))??;
        self.store(at, outcome)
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

    fn store(&mut self, at: Time, Outcome { events, rows, texts, commands }: Outcome) -> Result<()> {
        self.batch.append(self.number, self.thread().last_event, &events)?;
        // After a power cut its id could go to another request, and a late answer would approve that one.
        self.must_flush |= events.iter().any(|(_, event)| matches!(event, Event::RequestOpened(_)));
        for row in rows {
            self.batch.put(self.number, &row)?;
            self.rows.put(row);
        }
        for change in texts {
            if let TextChange::Append { id, text } = &change {
                self.deltas.entry(*id).or_default().push_str(text);
            }
            self.batch.write(self.number, change)?;
        }
        if self.thread().process.is_none() && self.loaded.link.take().is_some() {
            self.batch.drop_link(self.number)?;
        }
        for command in commands {
            let (files, mut output) = (self.attachments.of(&self.thread().id), Output::default());
            self.loaded
                .link
                .iter_mut()
                .for_each(|(_, record)| record.adapter().write(command.clone(), &files, &mut output));
            self.take(at, output)?;
        }
        Ok(())
    }

    pub fn open_link(&mut self, now: Time, record: Record, handshake: Output) -> Result<()> {
        self.loaded.link = Some((Link::default(), record));
        self.loaded.flushed_position = 0;
        self.take(now, handshake)
    }

    fn take(&mut self, at: Time, Output { observations, lines, catalog }: Output) -> Result<()> {
        self.link_changed = true;
        if let Some((link, _)) = &mut self.loaded.link {
            for line in lines {
                link.written += 1;
                self.batch.post(self.number, link.written, &line)?;
            }
        }
        if let Some(catalog) = catalog {
            self.batch.save_catalog(&self.loaded.thread.agent, &self.loaded.thread.dir, &catalog)?;
        }
        observations.into_iter().try_for_each(|observation| self.handle(at, Input::Agent(observation)))
    }

    pub fn ingest(&mut self, records: Vec<abide_keeper::Record>, position: u64) -> Result<()> {
        for abide_keeper::Record { at_ms, entry } in records {
            let (at, mut output) = (Time(at_ms), Output::default());
            let Some((link, record)) = &mut self.loaded.link else { return Ok(()) };
            (link.position, link.last_sign) = (position, Some(at));
            match entry {
                Entry::Line(line) => record.adapter().read(&line, &mut output),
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

    /// Returns what clients are to be told.
    pub fn commit(mut self) -> Result<Option<Changed>> {
        let thread_changed = self.thread().last_event != self.last_event;
        if thread_changed {
            self.batch.save_thread(self.number, &self.loaded.thread)?;
        }
        if let Some((link, record)) = self.loaded.link.as_mut().filter(|_| self.link_changed) {
            link.adapter = serde_json::to_string(record).expect("an adapter is plain data");
            self.batch.save_link(self.number, link)?;
        }
        let Memory { responses, mut items, subagents, .. } = self.rows;
        for roster in subagents.values().filter_map(|subagent| subagent.roster) {
            items.extend(
                self.batch.reader().past(self.number, |past| past.item(roster))?.map(|item| (roster, item)),
            );
        }
        self.batch.commit()?;
        let changed = Changed {
            thread: thread_changed,
            responses: responses.into_values().collect(),
            items: items.into_values().collect(),
            deltas: self.deltas.into_iter().collect(),
        };
        Ok((changed.thread || !changed.deltas.is_empty()).then_some(changed))
    }
}
