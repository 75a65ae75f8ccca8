//! The part of a chat that is drawn anew each time: the work in progress, the editor, and the status line.

use std::time::Duration;

use abide_core::model::LOCAL;
use abide_core::view::{Settlement, ThreadState, ThreadView};

use super::completions;
use super::state::{Chat, HostPresence, Leaving};
use crate::terminal::format::short_id;
use crate::terminal::pane::{FRAME_TIME, spinner_line};
use crate::terminal::render::{pause_text, usage_facts};
use crate::terminal::screen::{Footer, Position};
use crate::terminal::style::{BOLD, CYAN, DIM, RED, YELLOW, paint};
use crate::terminal::text::{clean, columns, fit, wrap};

const CLOCK_TICK: Duration = Duration::from_secs(1);
const PROMPT_MARK: &str = "› ";
const QUEUED_MESSAGES_SHOWN: usize = 3;
const PAUSE_LINES_SHOWN: usize = 4;

pub fn editor_width(width: usize) -> usize {
    width - columns(PROMPT_MARK)
}

/// How soon the footer has to be drawn again, even if nothing happens. It is `None` if nothing in it moves.
pub fn refresh_interval(chat: &Chat) -> Option<Duration> {
    if chat.host == HostPresence::Stopped {
        return None;
    }
    if chat.host == HostPresence::Away || chat.is_changing_thread() {
        return Some(FRAME_TIME);
    }
    let thread = chat.summary().filter(|thread| thread.settled.is_none())?;
    // A wait for a limit to reset, or for a machine, can take hours.
    Some(if thread.state == ThreadState::Working { FRAME_TIME } else { CLOCK_TICK })
}

/// Brings the transcript and the completions up to date, and returns the footer that goes with them.
pub fn advance(chat: &mut Chat, width: usize, height: usize) -> Footer {
    completions::refresh(chat);
    chat.pane.transcript.set_width(width);
    let in_progress = match &chat.page {
        Some(page) => chat.pane.advance(page, width, true),
        None => Vec::new(),
    };

    let input = input_area(chat, width, height);
    let first_key = if chat.composer.editor.is_blank() { "↓" } else { "Ctrl-O" };
    let outstanding = chat.summary().map(|thread| outstanding_lines(thread, width)).unwrap_or_default();
    // The choices stand right under what they are about.
    let height_left = height.saturating_sub(outstanding.len() + input.lines.len());
    let mut lines = chat.pane.dialog.lines(width, height_left, first_key);
    if lines.is_empty() || chat.host != HostPresence::Here {
        lines.extend(in_progress);
        lines.push(String::new());
        lines.extend(state_lines(chat, width));
    }
    lines.extend(outstanding);

    let lines_above = lines.len();
    lines.extend(input.lines);
    let cursor = input.cursor.map(|cursor| Position { line: lines_above + cursor.line, ..cursor });
    Footer { lines, cursor }
}

/// A rule, the editor or a question, and under it the completions or the status line.
fn input_area(chat: &Chat, width: usize, height: usize) -> Footer {
    let mut lines = vec![paint(DIM, &"─".repeat(width))];
    if let Some(question) = &chat.question {
        let text = format!("{} [y/N] {}▏", clean(&question.text), question.reply);
        lines.extend(wrap(&text, width).into_iter().map(|line| paint(BOLD, line)));
        return lines.into();
    }
    if !chat.files.is_empty() {
        let names: Vec<&str> = chat.files.iter().map(|file| file.name.as_str()).collect();
        lines.push(paint(DIM, &fit(&format!("  attached: {}", names.join(", ")), width)));
    }

    let editor = chat.composer.editor.rows(editor_width(width), (height / 2).max(1));
    let mut cursor = editor.cursor.map(|cursor| Position {
        line: lines.len() + cursor.line,
        column: columns(PROMPT_MARK) + cursor.column,
    });
    if chat.pane.dialog.is_being_answered() {
        cursor = None;
    }
    for (index, row) in editor.lines.iter().enumerate() {
        let mark = if index == 0 { paint(CYAN, PROMPT_MARK) } else { " ".repeat(columns(PROMPT_MARK)) };
        lines.push(mark + row);
    }
    match &chat.offers.menu {
        Some(menu) => lines.extend(menu.lines(width, height.saturating_sub(lines.len()))),
        None => lines.push(status_line(chat, width)),
    }
    Footer { lines, cursor }
}

/// What the thread is doing, or why it does nothing.
fn state_lines(chat: &Chat, width: usize) -> Vec<String> {
    if chat.host == HostPresence::Stopped {
        return vec![paint(
            YELLOW,
            &fit("The host is stopped. A message starts it, and so does `abide host start`.", width),
        )];
    }
    if chat.is_changing_thread() {
        return vec![spinner_line(if chat.is_forking() { "Forking" } else { "Starting" }, width)];
    }
    let Some(page) = &chat.page else { return Vec::new() };
    if refresh_interval(chat).is_some() {
        let has_draft = !chat.composer.editor.is_blank();
        let keys = if has_draft { "Enter queues, Ctrl-S steers" } else { "Esc stops" };
        let mut lines = vec![chat.pane.activity_line(page, &[keys.into()], width)];
        // Its subagents can keep a thread at work after its own turn has failed.
        lines.extend(failure_line(&page.thread, width));
        return lines;
    }

    let thread = &page.thread;
    if let Some(pause) = &thread.pause {
        let text = clean(&pause_text(pause));
        let mut lines: Vec<String> =
            wrap(&text, width).into_iter().take(PAUSE_LINES_SHOWN).map(|line| paint(YELLOW, line)).collect();
        let next_steps = match &pause.child {
            Some(child) => format!("/continue goes on. `abide chat {}` opens the subagent.", short_id(child)),
            None => "/continue goes on, and /agent hands it to another.".into(),
        };
        lines.push(paint(DIM, &fit(&format!("Paused. {next_steps}"), width)));
        return lines;
    }
    Vec::from_iter(failure_line(thread, width))
}

fn failure_line(thread: &ThreadView, width: usize) -> Option<String> {
    let text = "The turn failed. /continue tries it again, and /agent hands it to another.";
    let has_failed = thread.turn_failed || thread.state == ThreadState::Failed;
    has_failed.then(|| paint(RED, &fit(text, width)))
}

/// The background work and the queue.
fn outstanding_lines(thread: &ThreadView, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    if !thread.background.is_empty() {
        let titles: Vec<&str> =
            thread.background.iter().map(|background| background.title.as_str()).collect();
        lines.push(format!("  {} in the background: {}", titles.len(), titles.join(", ")));
    }
    let is_stopped = thread.queue_held || thread.settled == Some(Settlement::Stopped);
    for message in thread.queue.iter().take(QUEUED_MESSAGES_SHOWN) {
        let kind = if message.steer && !is_stopped { "steering" } else { "queued" };
        lines.push(format!("  {kind}: {}", message.text));
    }
    if thread.queue_length > QUEUED_MESSAGES_SHOWN {
        lines.push(format!("  and {} more", thread.queue_length - QUEUED_MESSAGES_SHOWN));
    }
    if thread.queue_held {
        lines.push("  The queue waits for a message or /continue. /unqueue edits it.".into());
    }
    lines.iter().map(|line| paint(DIM, &fit(line, width))).collect()
}

fn status_line(chat: &Chat, width: usize) -> String {
    match chat.leaving {
        Leaving::OnNextCtrlC => return paint(YELLOW, &fit("  Ctrl-C again leaves; the work goes on", width)),
        Leaving::AfterTasks => {
            return paint(YELLOW, &fit("  Waiting for the host; Ctrl-C leaves at once", width));
        }
        Leaving::No | Leaving::AtOnce => {}
    }
    let settings = chat.settings();
    let mode = settings.mode.map(|mode| mode.name());
    // The name comes first, since a narrow window cuts the end off.
    let name = chat.summary().map_or(&chat.new_thread.name, |thread| &thread.name);
    let mut facts: Vec<String> = [name.as_deref(), settings.agent, mode, settings.model, settings.effort]
        .into_iter()
        .flatten()
        .map(String::from)
        .collect();
    match chat.summary() {
        Some(thread) => facts.extend(thread_facts(thread)),
        None => facts.push("/help".into()),
    }
    paint(DIM, &fit(&format!("  {}", facts.join(" · ")), width))
}

fn thread_facts(thread: &ThreadView) -> Vec<String> {
    let mut facts = usage_facts(thread);
    if let Some(running) = &thread.running_mode {
        facts.push(format!("still in {running}"));
    }
    if thread.machine != LOCAL {
        facts.push(format!("on {}", thread.machine));
    }
    facts.push(short_id(&thread.id).into());
    facts
}
