//! Messages: abide owns the queue, and sending never interrupts.

use super::Step;
use crate::agent::Command;
use crate::model::{
    Briefing, BriefingPoint, Draft, Id, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, MAX_QUEUED, MAX_TEXT_BYTES,
    Message, Note,
};
use crate::{Event, Refusal};

/// The same text, however the user's editor saved it.
pub(super) fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{feff}').trim_end().replace("\r\n", "\n")
}

pub(super) fn check_text(text: &str, may_be_empty: bool) -> Result<String, Refusal> {
    match normalize(text) {
        text if text.len() > MAX_TEXT_BYTES => Err(Refusal::TextTooLong),
        text if text.is_empty() && !may_be_empty => Err(Refusal::EmptyMessage),
        text => Ok(text),
    }
}

impl Step<'_> {
    pub(super) fn send(&mut self, Draft { text, attachments, steer }: Draft) -> Result<(), Refusal> {
        let text = check_text(&text, !attachments.is_empty())?;
        if attachments.len() > MAX_ATTACHMENTS {
            return Err(Refusal::TooManyAttachments);
        }
        if let Some(large) = attachments.iter().find(|attachment| attachment.bytes > MAX_ATTACHMENT_BYTES) {
            return Err(Refusal::AttachmentTooLarge(large.name.clone()));
        }
        if self.thread.queue.len() >= MAX_QUEUED {
            return Err(Refusal::QueueFull);
        }
        // First, so that the message is known by the first event of this outcome.
        let message = Message { id: self.thread.next_id(), text: self.excerpt(text), attachments, steer };
        self.emit(Event::MessageQueued(message));
        self.user_acted();
        self.give_way_to_message();
        Ok(())
    }

    pub(super) fn edit(&mut self, id: Id, text: &str) -> Result<(), Refusal> {
        let text = check_text(text, !self.queued(id)?.attachments.is_empty())?;
        let text = self.excerpt(text);
        self.emit(Event::MessageEdited { id, text });
        Ok(())
    }

    pub(super) fn rearrange(&mut self, id: Id, event: Event) -> Result<(), Refusal> {
        self.queued(id)?;
        self.emit(event);
        Ok(())
    }

    fn queued(&self, id: Id) -> Result<&Message, Refusal> {
        self.thread.queue.iter().find(|message| message.id == id).ok_or(Refusal::NotQueued(id))
    }

    /// Lifts what waits only for a sign of the user.
    pub(super) fn user_acted(&mut self) {
        self.unarchive();
        if self.thread.queue_held || self.thread.stopped.is_some() {
            self.emit(Event::QueueReleased);
        }
        self.release();
    }

    /// Opens a response for the next queued message, or puts steers into the running turn.
    pub(super) fn take_up_queue(&mut self) {
        let thread = &*self.thread;
        if thread.queue_held || thread.continuation.is_some() {
            return;
        }
        if thread.is_between_responses() {
            // A steer that found no turn to join still goes ahead of the queue.
            if let Some(next) = thread.queue.iter().find(|message| message.steer).or(thread.queue.first()) {
                self.emit(Event::ResponseBegan { prompt: Some(next.id) });
            } else if self.is_due(thread.gather_timer()) {
                self.emit(Event::ResponseBegan { prompt: None });
            }
        } else if thread.turn.as_ref().is_some_and(|turn| turn.faltered.is_none())
            && thread.is_listening()
            && thread.unsent.is_empty()
        {
            let steers: Vec<_> = thread.queue.iter().filter(|message| message.steer).cloned().collect();
            for steer in steers {
                self.write(Some(steer.id), None, None, &[steer]);
            }
        }
    }

    /// Writes the open response's unsent messages, and whatever the model has to be told.
    pub(super) fn write_input(&mut self) {
        let thread = &*self.thread;
        let note = thread.continuation.as_ref().filter(|c| !c.unbegun).map(|c| c.note.clone());
        let recap = (thread.needs_recap && thread.session.is_none()).then(|| self.recap());
        let is_quoted = |prompt: &Message| {
            thread.unsent.iter().any(|unsent| unsent.id == prompt.id)
                || thread
                    .briefing
                    .iter()
                    .any(|point| matches!(point, BriefingPoint::PossiblySeen(m) if m.id == prompt.id))
        };
        let prompt = thread.open_response().and_then(|response| response.prompt.as_ref());
        let working_on = prompt.filter(|prompt| !is_quoted(prompt));
        let results: Vec<_> = thread.kept_results().cloned().collect();
        // A message that the model never saw, with nothing done for it, needs no word of a restart.
        let is_plain = !thread.unsent.is_empty()
            && results.is_empty()
            && working_on.is_none()
            && thread.briefing.is_empty()
            && recap.is_none();
        let briefing = Briefing {
            continues: note.as_ref(),
            working_on,
            points: &thread.briefing,
            dir: &thread.dir,
            recap,
            results: &results,
            children: &thread.children,
            has_message: !thread.unsent.is_empty(),
        };
        let resume =
            |id: &str| Command::ResumeSubagent { id: id.into(), briefing: briefing.words_for(id, self.past) };
        let resumes: Vec<_> = briefing.resumed().into_iter().map(resume).collect();
        let briefing = (!is_plain).then(|| briefing.words(self.past));
        self.write(None, note, briefing, &thread.unsent.clone());
        resumes.into_iter().for_each(|resume| self.tell(resume));
    }

    fn write(
        &mut self,
        steer: Option<Id>,
        note: Option<Note>,
        briefing: Option<String>,
        messages: &[Message],
    ) {
        self.tell(Command::Send {
            id: self.thread.next_id(),
            briefing,
            texts: messages.iter().map(|message| message.text.load(self.past)).collect(),
            attachments: messages.iter().flat_map(|message| message.attachments.clone()).collect(),
            steer: steer.is_some(),
        });
        self.emit(Event::InputWritten { steer, note });
    }
}
