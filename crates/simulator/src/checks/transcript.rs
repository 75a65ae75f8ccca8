//! A settled thread's transcript is true to what the user asked and the agent did.

use std::collections::BTreeMap;

use abide_core::model::{ResponseState, SubagentState, TextState, ToolState};
use abide_core::view::{Content, Page};

use super::page::{items, native_subagents, subagents, worked_ms};
use crate::agent::AgentKind;
use crate::thread::SimulatedThread;

pub fn check(thread: &SimulatedThread, page: &Page) {
    no_message_is_lost(thread, page);
    no_answer_is_lost(thread, page);
    the_model_gets_each_message_once(thread);
    the_model_misses_no_report(thread, page);
    a_subagent_has_one_entry(thread, page);
    a_subagents_work_is_filed_under_it(page);
    no_duration_counts_an_outage(thread, page);
    nothing_is_left_open(page);
}

fn no_message_is_lost(thread: &SimulatedThread, page: &Page) {
    let mut shown: Vec<&String> = page.responses.iter().flat_map(|response| &response.prompt).collect();
    for item in items(page) {
        if let Content::Steer { message } = &item.content {
            shown.push(&message.text);
        }
    }
    shown.sort();
    let mut sent: Vec<&String> = thread.user.sent.iter().collect();
    sent.sort();
    assert_eq!(shown, sent, "nothing acknowledged is lost, or shown twice");
}

fn no_answer_is_lost(thread: &SimulatedThread, page: &Page) {
    let mut shown = BTreeMap::new();
    for item in items(page) {
        if let Content::Request { request } = &item.content {
            shown.insert(&request.id, request.settled.as_deref());
        }
    }
    for (request, answer) in &thread.user.answered {
        let shown_answer = shown.get(request).copied().flatten();
        assert_eq!(shown_answer, Some(*answer), "nothing acknowledged is lost: the answer to {request}");
    }
}

/// A message may come again only in a briefing, which labels it and is not the user's words.
fn the_model_gets_each_message_once(thread: &SimulatedThread) {
    let history = &thread.session.history;
    for text in &thread.user.sent {
        let users_rows = history.iter().filter(|row| row.is_users);
        let unlabelled: usize = users_rows.map(|row| row.text.matches(text).count()).sum();
        assert!(unlabelled <= 1, "the model gets no unlabelled repeat: {text} in {history:#?}");

        let is_in_history = history.iter().any(|row| row.text.contains(text));
        assert!(
            is_in_history || thread.user.maybe_cut_short.contains(text),
            "the model misses no input: {text} in {history:#?}"
        );
    }
}

fn the_model_misses_no_report(thread: &SimulatedThread, page: &Page) {
    // A stopped thread keeps its reports until the user next acts.
    let has_completed = page.responses.last().is_some_and(|last| last.state == ResponseState::Completed);
    if !has_completed || !thread.user.maybe_cut_short.is_empty() {
        return;
    }
    let history = &thread.session.history;
    for entry in native_subagents(page).filter(|entry| entry.state == SubagentState::Completed) {
        let report = format!("report of {}", entry.id);
        // A report that the model has had counts, though that history has since stayed behind on another machine.
        let is_in_history =
            history.iter().chain(&thread.rows_left_behind).any(|row| row.text.contains(&report));
        assert!(is_in_history, "the model misses no input: {report} in {history:#?}");
    }
}

fn a_subagent_has_one_entry(thread: &SimulatedThread, page: &Page) {
    let mut shown_runs = BTreeMap::new();
    for entry in native_subagents(page) {
        let earlier = shown_runs.insert(entry.id.clone(), entry.runs);
        assert_eq!(earlier, None, "a subagent has one entry");
        if entry.state == SubagentState::Completed {
            let has_completed = thread.session.completed_subagents.contains(&entry.id);
            assert!(has_completed, "the transcript is true: {} never completed", entry.id);
        }
    }
    if thread.may_have_lost_output {
        return;
    }

    let real_runs = &thread.session.subagent_runs;
    let is_resumed_by_abide = matches!(thread.kind, AgentKind::OlderCodex | AgentKind::OpenCode);
    let has_every_run = if is_resumed_by_abide {
        // Such a run counts from abide's order, which the agent may die without reading.
        shown_runs.keys().eq(real_runs.keys()) && shown_runs.iter().all(|(id, shown)| *shown >= real_runs[id])
    } else {
        shown_runs == *real_runs
    };
    assert!(has_every_run, "a subagent has one entry, with every run: {shown_runs:?} {real_runs:?}");
}

/// A scripted subagent says only its own name, or that this is the report of it.
fn a_subagents_work_is_filed_under_it(page: &Page) {
    for item in items(page) {
        if let Content::Message { text, .. } = &item.content {
            let name = text.trim_start_matches("report of ");
            let author = if name.starts_with("subagent") { Some(name) } else { None };
            assert_eq!(item.subagent.as_deref(), author, "its work is filed under it");
        }
    }
}

fn no_duration_counts_an_outage(thread: &SimulatedThread, page: &Page) {
    let uptime = &thread.uptime;
    for response in &page.responses {
        let up_ms = uptime.total_ms - uptime.known_ms_at_response[&response.id];
        assert!(
            response.worked_ms <= up_ms,
            "no duration counts an outage: {} ms of {up_ms} in response {}",
            response.worked_ms,
            response.id
        );
    }
    for entry in native_subagents(page) {
        let worked_ms = worked_ms(entry);
        assert!(
            worked_ms <= uptime.total_ms,
            "no duration counts an outage: {} worked {worked_ms} ms",
            entry.id
        );
    }
}

fn nothing_is_left_open(page: &Page) {
    for response in &page.responses {
        assert_ne!(response.state, ResponseState::Working, "no response works for ever");
    }
    for entry in subagents(page) {
        assert!(!entry.state.is_at_work(), "no subagent works for ever");
    }
    for item in items(page) {
        let is_open = match &item.content {
            Content::Message { state, .. } => *state == TextState::Streaming,
            Content::Tool(tool) => matches!(tool.state, ToolState::Running | ToolState::Waiting),
            Content::Request { request } => request.settled.is_none(),
            _ => false,
        };
        assert!(!is_open, "no item is left open: {item:?}");
    }
}
