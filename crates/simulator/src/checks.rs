//! The promise, one check for each part of it. "No thread has two agents" is checked at each launch,
//! and "every thread settles" by the settling itself.

use std::collections::BTreeMap;

use abide_core::model::{ResponseState, SubagentState};
use abide_core::view::{Content, ItemView, Page, SubagentView};

use crate::agent::Kind;
use crate::world::{Seat, World};

impl World {
    /// What has to hold after every step.
    pub fn check_invariants(&mut self) {
        for index in 0..self.seats.len() {
            let seat = &self.seats[index];
            if !self.garbles {
                nothing_runs_unapproved(seat);
            }
            if let Some(stop) = seat.stopped_after {
                let launch = self.look(index, |thread| thread.process.as_ref().map(|process| process.id));
                assert!(launch <= Some(stop), "nothing the user stopped comes back: an agent was launched");
                let newest = self.engine.view(self.now, seat.number, false, |viewer, _| {
                    viewer.past.response_before(abide_core::model::Id(u64::MAX))
                });
                assert!(
                    newest.unwrap().unwrap().id <= stop,
                    "nothing the user stopped comes back: a response began"
                );
            }
        }
    }

    pub fn check_views(&mut self) {
        assert_eq!(self.engine.journal.check().unwrap().problems, [""; 0], "views equal a rebuild");
        for index in 0..self.seats.len() {
            self.refresh_replica(index);
            let (followed, loaded) = (&self.seats[index].replica.as_ref().unwrap().0, &self.page(index));
            assert_eq!(followed, loaded, "a client that follows ends up with what a fresh load shows");
        }
    }

    /// What has to hold once all has settled.
    pub fn check(&mut self) {
        self.check_views();
        for index in 0..self.seats.len() {
            self.check_delegation(index);
            let (page, seat) = (self.page(index), &self.seats[index]);
            nothing_acknowledged_is_lost(seat, &page);
            the_model_misses_no_input_and_gets_no_unlabelled_repeat(seat, &page);
            a_subagent_has_one_entry(seat, &page, matches!(seat.kind, Kind::OlderCodex | Kind::OpenCode));
            no_duration_counts_an_outage(seat, &page);
            nothing_is_left_open(&page);
            let notes = items(&page).filter(|item| matches!(item.content, Content::Restart { .. })).count();
            let resumed = natives(&page).filter(|entry| entry.runs > 1).count();
            *self.tally.entry("work is continued").or_default() += notes as u64;
            let resumer = match self.seats[index].kind {
                Kind::Claude => "Claude Code's subagent is resumed",
                Kind::Codex => "Codex's subagent is resumed",
                Kind::OlderCodex => "Codex's older subagent is resumed",
                Kind::OpenCode => "OpenCode's subagent is resumed",
                Kind::Acp => continue,
            };
            *self.tally.entry(resumer).or_default() += resumed as u64;
        }
    }

    pub fn refresh_replica(&mut self, index: usize) {
        if self.host.is_none() {
            return;
        }
        let (number, cursor) = (self.seats[index].number, self.engine.journal.cursor().clone());
        let replica = self.seats[index].replica.take();
        let caught_up = replica.and_then(|(mut page, since)| {
            let update =
                self.engine.catch_up(self.now, &since, abide_host::Scope::Thread(number)).unwrap()?;
            update
                .threads
                .into_iter()
                .flat_map(|thread| thread.changes)
                .for_each(|change| page.apply(change));
            Some(page)
        });
        self.seats[index].replica = Some((caught_up.unwrap_or_else(|| self.page(index)), cursor));
    }
}

fn items(page: &Page) -> impl Iterator<Item = &ItemView> {
    page.responses.iter().flat_map(|response| &response.items)
}

pub fn subagents(page: &Page) -> impl Iterator<Item = &SubagentView> {
    let rosters = items(page)
        .filter_map(|item| if let Content::Roster(roster) = &item.content { Some(roster) } else { None });
    rosters.chain(&page.thread.roster).flat_map(|roster| &roster.subagents)
}

fn natives(page: &Page) -> impl Iterator<Item = &SubagentView> {
    subagents(page).filter(|entry| entry.agent.is_none())
}

fn nothing_runs_unapproved(seat: &Seat) {
    for (command, times) in &seat.session.ran {
        assert!(
            Some(times) <= seat.allowed.get(command),
            "nothing runs unapproved: {command} ran {times} times"
        );
    }
}

fn nothing_acknowledged_is_lost(seat: &Seat, page: &Page) {
    let steers = items(page).filter_map(|item| {
        if let Content::Steer { message } = &item.content { Some(&message.text) } else { None }
    });
    let (mut shown, mut sent): (Vec<_>, Vec<_>) = (
        page.responses.iter().flat_map(|response| &response.prompt).chain(steers).collect(),
        seat.sent.iter().collect(),
    );
    shown.sort();
    sent.sort();
    assert_eq!(shown, sent, "nothing acknowledged is lost, or shown twice");

    let requests = items(page).filter_map(|item| {
        if let Content::Request { request } = &item.content { Some(request) } else { None }
    });
    let settled: BTreeMap<_, _> = requests.map(|request| (&request.id, request.settled.as_deref())).collect();
    for (request, how) in &seat.answered {
        assert_eq!(
            settled.get(request),
            Some(&Some(*how)),
            "nothing acknowledged is lost: the answer to {request}"
        );
    }
}

fn the_model_misses_no_input_and_gets_no_unlabelled_repeat(seat: &Seat, page: &Page) {
    let history = &seat.session.history;
    for text in &seat.sent {
        let plain = history
            .iter()
            .filter(|row| row.is_users)
            .map(|row| row.text.matches(text).count())
            .sum::<usize>();
        assert!(plain <= 1, "the model gets no unlabelled repeat: {text} in {history:#?}");
        let is_there = history.iter().any(|row| row.text.contains(text));
        assert!(is_there || seat.excused.contains(text), "the model misses no input: {text} in {history:#?}");
    }
    // A stopped thread keeps its reports until the user next acts.
    let is_due = page.responses.last().is_some_and(|last| last.state == ResponseState::Completed)
        && seat.excused.is_empty();
    for entry in natives(page).filter(|entry| entry.state == SubagentState::Completed && is_due) {
        let report = format!("report of {}", entry.id);
        assert!(
            history.iter().any(|row| row.text.contains(&report)),
            "the model misses no input: {report} in {history:#?}"
        );
    }
}

/// A run that abide `resumes` counts from its order, which the agent may die without reading.
fn a_subagent_has_one_entry(seat: &Seat, page: &Page, resumes: bool) {
    let mut runs = BTreeMap::new();
    for entry in natives(page) {
        assert_eq!(runs.insert(entry.id.clone(), entry.runs), None, "a subagent has one entry");
        let has_completed =
            entry.state != SubagentState::Completed || seat.session.reported.contains(&entry.id);
        assert!(has_completed, "the transcript is true: {} never completed", entry.id);
    }
    assert!(
        seat.lost_output
            || runs == seat.session.runs
            || resumes
                && runs.keys().eq(seat.session.runs.keys())
                && runs.values().zip(seat.session.runs.values()).all(|(shown, real)| shown >= real),
        "a subagent has one entry, with every run: {runs:?} {:?}",
        seat.session.runs
    );
    for item in items(page) {
        if let Content::Message { text, .. } = &item.content {
            assert_eq!(
                item.subagent.as_deref(),
                Some(text.trim_start_matches("report of ")).filter(|text| text.starts_with("subagent")),
                "its work is filed under it"
            );
        }
    }
}

fn no_duration_counts_an_outage(seat: &Seat, page: &Page) {
    for response in &page.responses {
        let up_ms = seat.up_ms - seat.began_up_ms[&response.id];
        assert!(
            response.worked_ms <= up_ms,
            "no duration counts an outage: {} ms of {up_ms} in response {}",
            response.worked_ms,
            response.id
        );
    }
    for entry in natives(page) {
        let worked_ms: u64 = entry.history.iter().filter_map(|run| run.worked_ms).sum();
        assert!(worked_ms <= seat.up_ms, "no duration counts an outage: {} worked {worked_ms} ms", entry.id);
    }
}

fn nothing_is_left_open(page: &Page) {
    use abide_core::model::{TextState, ToolState};
    assert!(
        page.responses.iter().all(|response| response.state != ResponseState::Working),
        "no response works for ever"
    );
    assert!(subagents(page).all(|entry| !entry.state.is_at_work()), "no subagent works for ever");
    let is_open = |item: &&ItemView| match &item.content {
        Content::Message { state, .. } => *state == TextState::Streaming,
        Content::Tool(tool) => matches!(tool.state, ToolState::Running | ToolState::Waiting),
        Content::Request { request } => request.settled.is_none(),
        _ => false,
    };
    assert_eq!(items(page).find(is_open), None, "no item is left open");
}
