//! One commit, over a thread and whichever of its kin its letters reach.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use abide_core::model::{StopScope, Time};
use abide_core::{Input, Policy, Recipient, Thread, ThreadMessage, UserCall};
use abide_journal::{Batch, Changed, ThreadNumber};

use super::Loaded;
use super::work::{Visit, Work};
use crate::attachments::Attachments;
use abide_core::problem::Result;

pub(super) struct Round<'a> {
    batch: Batch<'a>,
    cache: &'a mut BTreeMap<ThreadNumber, Loaded>,
    unstored_stops: &'a BTreeMap<ThreadNumber, Time>,
    attachments: &'a Attachments,
    visits: BTreeMap<ThreadNumber, Visit>,
    /// Without a number, a letter makes its thread.
    thread_messages: VecDeque<(Option<ThreadNumber>, Time, Input)>,
}

impl<'a> Round<'a> {
    pub fn new(
        batch: Batch<'a>,
        cache: &'a mut BTreeMap<ThreadNumber, Loaded>,
        unstored_stops: &'a BTreeMap<ThreadNumber, Time>,
        attachments: &'a Attachments,
    ) -> Self {
        Self {
            batch,
            cache,
            unstored_stops,
            attachments,
            visits: BTreeMap::new(),
            thread_messages: VecDeque::new(),
        }
    }

    /// Makes `change` to a thread, after any stop that it is owed.
    pub fn visit<T>(
        &mut self,
        number: Option<ThreadNumber>,
        change: impl FnOnce(&mut Work) -> Result<T>,
    ) -> Result<T> {
        let (mut visit, stopped_at) = match number.map(|number| self.visits.entry(number)) {
            Some(Entry::Occupied(visited)) => (visited.remove(), None),
            Some(Entry::Vacant(new)) => (
                Visit::new(Loaded::take(self.cache, self.batch.reader(), *new.key())?),
                self.unstored_stops.get(new.key()),
            ),
            None => (Visit::new(Loaded::default()), None),
        };
        let mut work = Work::new(&mut self.batch, number, &mut visit, self.attachments);
        if let Some(&at) = stopped_at {
            work.handle(at, Input::User(UserCall::Stop(StopScope::Thread)))?;
        }
        let stops_letters = work.thread_messages.len();
        let result = change(&mut work)?;
        let (number, thread_messages, reader) = (work.number, work.thread_messages, self.batch.reader());
        for (index, (at, to, input)) in thread_messages.into_iter().enumerate() {
            let mut numbers = match to {
                _ if matches!(input, Input::ThreadMessage(ThreadMessage::Born(_))) => vec![None],
                // One that has been deleted has no use for it.
                Recipient::Thread(id) => Vec::from_iter(reader.number(&id)?.map(Some)),
                Recipient::Children => {
                    reader.children(&visit.loaded.thread.id)?.into_iter().map(Some).collect()
                }
            };
            // A child that has had the same stop may since have been given new work.
            if index < stops_letters && matches!(input, Input::User(UserCall::Stop(_))) {
                let has_had_it =
                    |child| self.unstored_stops.contains_key(&child) && self.visits.contains_key(&child);
                numbers.retain(|child| !child.is_some_and(has_had_it));
            }
            self.thread_messages.extend(numbers.into_iter().map(|number| (number, at, input.clone())));
        }
        self.visits.insert(number, visit);
        Ok(result)
    }

    /// Delivers every letter, and lets each thread that `may_advance` do what is due.
    pub fn settle(
        &mut self,
        now: Time,
        policy: Policy,
        may_advance: impl Fn(ThreadNumber, &Thread) -> bool,
    ) -> Result<()> {
        loop {
            while let Some((number, at, input)) = self.thread_messages.pop_front() {
                self.visit(number, |work| work.read(at, input))?;
            }
            let ready =
                self.visits.iter().filter(|(number, visit)| may_advance(**number, &visit.loaded.thread));
            for number in ready.map(|(number, _)| *number).collect::<Vec<_>>() {
                self.visit(Some(number), |work| work.advance(now, policy))?;
            }
            if self.thread_messages.is_empty() {
                return Ok(());
            }
        }
    }

    /// Returns each thread, with what clients are to be told of it.
    pub fn commit(mut self) -> Result<Vec<(ThreadNumber, Visit, Option<Changed>)>> {
        let mut saved = Vec::new();
        for (number, mut visit) in self.visits {
            let changed = visit.save(&mut self.batch, number)?;
            saved.push((number, visit, changed));
        }
        self.batch.commit()?;
        Ok(saved)
    }
}
