//! One commit, over a thread and whichever of its kin its letters reach.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};

use abide_core::model::{Reach, Time};
use abide_core::{Call, Input, Kin, Letter, Policy, Thread};
use abide_journal::{Batch, Changed, Number};

use super::Loaded;
use super::work::{Visit, Work};
use crate::attachments::Attachments;
use crate::problem::Result;

pub(super) struct Round<'a> {
    batch: Batch<'a>,
    cache: &'a mut BTreeMap<Number, Loaded>,
    unstored_stops: &'a BTreeMap<Number, Time>,
    attachments: &'a Attachments,
    visits: BTreeMap<Number, Visit>,
    /// Without a number, a letter makes its thread.
    letters: VecDeque<(Option<Number>, Time, Input)>,
}

impl<'a> Round<'a> {
    pub fn new(
        batch: Batch<'a>,
        cache: &'a mut BTreeMap<Number, Loaded>,
        unstored_stops: &'a BTreeMap<Number, Time>,
        attachments: &'a Attachments,
    ) -> Self {
        Self { batch, cache, unstored_stops, attachments, visits: BTreeMap::new(), letters: VecDeque::new() }
    }

    /// Makes `change` to a thread, after any stop that it is owed.
    pub fn visit<T>(
        &mut self,
        number: Option<Number>,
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
            work.handle(at, Input::User(Call::Stop(Reach::Thread)))?;
        }
        let stops_letters = work.letters.len();
        let result = change(&mut work)?;
        let (number, letters, reader) = (work.number, work.letters, self.batch.reader());
        for (index, (at, to, input)) in letters.into_iter().enumerate() {
            let mut numbers = match to {
                _ if matches!(input, Input::Letter(Letter::Born(_))) => vec![None],
                // One that has been deleted has no use for it.
                Kin::Thread(id) => Vec::from_iter(reader.number(&id)?.map(Some)),
                Kin::Children => reader.children(&visit.loaded.thread.id)?.into_iter().map(Some).collect(),
            };
            // A child that has had the same stop may since have been given new work.
            if index < stops_letters && matches!(input, Input::User(Call::Stop(_))) {
                let has_had_it =
                    |child| self.unstored_stops.contains_key(&child) && self.visits.contains_key(&child);
                numbers.retain(|child| !child.is_some_and(has_had_it));
            }
            self.letters.extend(numbers.into_iter().map(|number| (number, at, input.clone())));
        }
        self.visits.insert(number, visit);
        Ok(result)
    }

    /// Delivers every letter, and lets each thread that `may_advance` do what is due.
    pub fn settle(
        &mut self,
        now: Time,
        policy: Policy,
        may_advance: impl Fn(Number, &Thread) -> bool,
    ) -> Result<()> {
        loop {
            while let Some((number, at, input)) = self.letters.pop_front() {
                self.visit(number, |work| work.read(at, input))?;
            }
            let ready =
                self.visits.iter().filter(|(number, visit)| may_advance(**number, &visit.loaded.thread));
            for number in ready.map(|(number, _)| *number).collect::<Vec<_>>() {
                self.visit(Some(number), |work| work.advance(now, policy))?;
            }
            if self.letters.is_empty() {
                return Ok(());
            }
        }
    }

    /// Returns each thread, with what clients are to be told of it.
    pub fn commit(mut self) -> Result<Vec<(Number, Visit, Option<Changed>)>> {
        let mut saved = Vec::new();
        for (number, mut visit) in self.visits {
            let changed = visit.save(&mut self.batch, number)?;
            saved.push((number, visit, changed));
        }
        self.batch.commit()?;
        Ok(saved)
    }
}
