//! A request is settled once. A restart never approves anything, and never counts as a refusal.

use super::Step;
use crate::agent::{Asking, Command};
use crate::model::{
    Answer, Ask, Author, Body, BriefingPoint, Id, MAX_TEXT_BYTES, Quote, Request, RequestKind, Scope,
    Settled, StandingAnswer, StopScope,
};
use crate::thread::TentativeFailure;
use crate::{Event, Refusal};

impl Step<'_> {
    pub(super) fn asked(&mut self, asking: Asking) {
        let Asking { key, by, call, fingerprint, kind, title, detail, questions, mut offers } = asking;
        let thread = &*self.thread;
        let is_stopped = thread.stopped == Some(StopScope::Thread)
            || thread.winding_down.is_some() && by == Author::Agent
            || thread.subagents.iter().any(|s| by.subagent() == Some(&s.id) && s.is_stopped_by_user());
        if thread.requests.iter().any(|request| request.key.as_ref() == Some(&key)) {
            return;
        }
        if is_stopped {
            return self.refuse_for_stop(key);
        }
        // A rule that was read with a secret masked in it is not the agent's rule.
        offers.retain(|offer| !offer.covers.contains("[masked]"));
        let may_have_run = thread.spent.contains(&fingerprint);
        let detail = self.excerpt(detail);
        let ask = Ask { kind, title, detail, asker: None, questions, offers, may_have_run, settled: None };
        let mut item = self.item(by, Body::Request(ask));
        if let Some(subagent) = item.by.subagent().and_then(|id| self.subagent(id)) {
            item = item.filed_under(&subagent);
        }
        let (id, by) = (item.id, item.by.clone());
        let standing = self.thread.standing.iter().position(|s| s.fingerprint == fingerprint && s.by == by);
        self.emit(Event::RequestOpened(Request { item, key: Some(key), call, fingerprint, sent: false }));
        if let Some(index) = standing {
            let settled = Settled::Answered(self.thread.standing[index].answer.clone());
            self.emit(Event::StandingAnswerUsed { index });
            self.emit(Event::RequestSettled { id, settled });
        }
        self.note_who_waits();
    }

    /// An agent that misses a stop must not be left waiting for an answer that nobody can give.
    pub(super) fn refuse_for_stop(&mut self, key: String) {
        self.tell(Command::Answer { key, answer: Answer::Deny { reason: Some("Stop this work.".into()) } });
    }

    pub(super) fn answer(&mut self, id: Id, answer: Answer) -> Result<(), Refusal> {
        let Some(request) = self.thread.open_requests().find(|request| request.item.id == id).cloned() else {
            return Err(match self.past.item(id).map(|item| item.body) {
                Some(Body::Request(Ask { settled: Some(how), .. })) => Refusal::AlreadySettled(how.label()),
                _ => Refusal::NoSuchRequest,
            });
        };
        let answer = fit(answer, request.ask())?;
        if request.ask().kind == RequestKind::Trust {
            self.answer_trust(&request, answer);
            return Ok(());
        }
        self.emit(Event::RequestSettled { id, settled: Settled::Answered(answer.clone()) });
        self.note_who_waits();
        self.user_acted();
        if request.key.is_none() {
            self.carry_over(&request, answer);
            self.emit(Event::ContinuationOrdered);
        }
        Ok(())
    }

    pub(super) fn send_answers(&mut self) {
        if !self.thread.is_listening() {
            return;
        }
        for request in self.thread.requests.clone().into_iter().filter(|request| !request.sent) {
            if let (Some(key), Some(answer)) = (request.key.clone(), request.answer().cloned()) {
                self.tell(Command::Answer { key, answer });
                self.emit(Event::AnswerSent(request.item.id));
                if request.call.is_none() {
                    self.emit(Event::RequestClosed(request.item.id));
                }
            }
        }
    }

    pub(super) fn ask_withdrawn(&mut self, key: &str) {
        let is_it = |request: &Request| request.key.as_deref() == Some(key) && !request.sent;
        let request = self.thread.requests.iter().find(|request| is_it(request)).cloned();
        if self.admit_bad_verdict(request.map(TentativeFailure::Request)) {
            self.drop_requests(is_it);
        }
    }

    /// Withdraws those that are open, and forgets those that are answered.
    pub(super) fn drop_requests(&mut self, which: impl Fn(&Request) -> bool) {
        let chosen: Vec<_> =
            self.thread.requests.iter().filter(|r| which(r)).map(|r| (r.item.id, r.is_open())).collect();
        for (id, is_open) in chosen {
            self.emit(if is_open {
                Event::RequestSettled { id, settled: Settled::Withdrawn }
            } else {
                Event::RequestClosed(id)
            });
        }
        self.note_who_waits();
    }

    /// Deals with answers whose effect a dead agent never showed. Unanswered requests stay open.
    pub(super) fn salvage_answers(&mut self) {
        for request in self.thread.requests.clone() {
            match request.answer().cloned() {
                Some(Answer::Allow { .. }) if request.sent => {
                    self.emit(Event::ApprovalSpent { fingerprint: request.fingerprint });
                    self.emit(Event::RequestClosed(request.item.id));
                }
                Some(answer) => self.carry_over(&request, answer),
                None => {}
            }
        }
    }

    /// Keeps an answer for the next agent: its model is told, and the same request is settled by it.
    fn carry_over(&mut self, request: &Request, answer: Answer) {
        let (ask, by) = (request.ask(), request.item.by.clone());
        let call = Quote {
            title: ask.title.clone(),
            input: ask.detail.clone(),
            subagent: by.subagent().map(Into::into),
        };
        let allowed = matches!(answer, Answer::Allow { .. });
        self.emit(Event::Briefed(BriefingPoint::Answered {
            call,
            allowed,
            answer: Settled::Answered(answer.clone()).label(),
        }));
        self.emit(Event::AnswerStands(StandingAnswer {
            fingerprint: request.fingerprint.clone(),
            by,
            answer,
        }));
        self.emit(Event::RequestClosed(request.item.id));
    }
}

/// `answer` in the form that `ask` takes.
fn fit(answer: Answer, ask: &Ask) -> Result<Answer, Refusal> {
    let wrong = |why: String| Err(Refusal::WrongAnswer(why));
    match (answer, ask.kind) {
        (Answer::Reply { texts }, _) if texts.iter().map(String::len).sum::<usize>() > MAX_TEXT_BYTES => {
            Err(Refusal::TextTooLong)
        }
        (Answer::Deny { reason: Some(reason) }, _) if reason.len() > MAX_TEXT_BYTES => {
            Err(Refusal::TextTooLong)
        }
        (Answer::Reply { texts }, _)
            if texts.is_empty() || texts.iter().any(|text| text.trim().is_empty()) =>
        {
            wrong("the answer is empty".into())
        }
        (Answer::Reply { texts }, RequestKind::Question) if texts.len() != ask.questions.len() => wrong(
            format!("the request takes {} answers, one for each question, in order", ask.questions.len()),
        ),
        (Answer::Reply { texts }, RequestKind::Approval | RequestKind::Plan | RequestKind::Trust) => {
            Ok(Answer::Deny { reason: Some(texts.join("\n")) })
        }
        (Answer::Allow { .. }, RequestKind::Question) => {
            wrong("the request is a question, and takes a text".into())
        }
        (Answer::Allow { scope }, _)
            if scope != Scope::Once && ask.offers.iter().all(|offer| offer.scope != scope) =>
        {
            wrong("the agent has no rule that would allow this for so long; it can be allowed once".into())
        }
        (Answer::Deny { reason }, _) => {
            Ok(Answer::Deny { reason: reason.filter(|reason| !reason.trim().is_empty()) })
        }
        (answer, _) => Ok(answer),
    }
}
