//! Threads as parents and children.

use abide_core::Input;
use abide_core::model::{DelegationCall, DelegationTask, Id, Time};
use abide_core::view::{RequestView, parse_request_id};
use abide_journal::ThreadNumber;

use super::Engine;
use abide_core::problem::Result;

impl Engine {
    /// Runs a model's errand. The reply is on the disk before it is given, and `None` while it has to wait.
    pub fn errand(
        &mut self,
        now: Time,
        number: ThreadNumber,
        process: Id,
        call: String,
        task: DelegationTask,
    ) -> Result<Option<String>> {
        let root = self.lineage(number)?.pop().unwrap_or(number);
        let at_work = self.look(root, |root| root.children_at_work())?;
        let errand = Input::DelegationCall(DelegationCall { process, call, task, at_work });
        let reply =
            self.transact(now, Some(number), |work| work.handle(now, errand).map(|()| work.reply.take()))?;
        if reply.is_some() {
            self.flush()?;
        }
        Ok(reply)
    }

    /// The thread, its parent, and so on up.
    pub fn lineage(&self, number: ThreadNumber) -> Result<Vec<ThreadNumber>> {
        let (mut line, mut next) = (Vec::new(), Some(number));
        while let Some(number) = next {
            line.push(number);
            let parent = self.look(number, |thread| thread.parent.clone())?;
            next = parent.map(|parent| self.journal.reader().number(&parent.id)).transpose()?.flatten();
        }
        Ok(line)
    }

    /// The thread, and all that are at work below it.
    pub fn at_work_from(&self, number: ThreadNumber) -> Result<Vec<ThreadNumber>> {
        let mut numbers = vec![number];
        for entry in self.look(number, |thread| thread.children.clone())? {
            if let Some(child) = self.journal.reader().number(&entry.id)? {
                numbers.extend(self.at_work_from(child)?);
            }
        }
        Ok(numbers)
    }

    /// The thread, and all that were ever below it.
    pub fn with_descendants(&self, number: ThreadNumber) -> Result<Vec<ThreadNumber>> {
        let children = self.journal.reader().children(&self.look(number, |thread| thread.id.clone())?)?;
        let below = children.into_iter().map(|child| self.with_descendants(child));
        std::iter::once(Ok(vec![number]))
            .chain(below)
            .collect::<Result<Vec<_>>>()
            .map(|families| families.concat())
    }

    /// Takes a stop that the journal has refused. Returns the threads that it reaches.
    pub fn stop_unstored(&mut self, now: Time, number: ThreadNumber) -> Result<Vec<ThreadNumber>> {
        let numbers = self.with_descendants(number)?;
        numbers.iter().for_each(|number| _ = self.unstored_stops.entry(*number).or_insert(now));
        Ok(numbers)
    }

    /// The thread that made a request which shows on this one, and its own id for that.
    pub fn asker(&self, number: ThreadNumber, request: &str) -> Result<Option<(ThreadNumber, Id)>> {
        let id = self.look(number, |thread| thread.id.clone())?;
        if let Some(request) = parse_request_id(&id, request) {
            return Ok(Some((number, request)));
        }
        let mut found =
            self.journal.reader().children(&id)?.into_iter().map(|child| self.asker(child, request));
        found.find_map(Result::transpose).transpose()
    }

    pub(crate) fn asked_below(&self, now: Time, thread: &abide_core::Thread) -> Result<Vec<RequestView>> {
        let mut requests = Vec::new();
        for entry in thread
            .children
            .iter()
            .filter(|e| e.child.as_ref().is_some_and(|child| !child.requests.is_empty()))
        {
            if let Some(child) = self.journal.reader().number(&entry.id)? {
                let asked = self.view(now, child, false, |viewer, child| viewer.summary(child).requests)?;
                requests.extend(asked.into_iter().map(|request| request.on_parent(entry)));
            }
        }
        Ok(requests)
    }
}
