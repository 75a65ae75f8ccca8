//! What runs, what waits, and why.

use abide_core::model::{RequestKind, duration_label};
use abide_core::view::{MessageView, PauseView, RequestView, ThreadView};

use super::{Rows, diff_style, pause_text};
use crate::commands::answer;
use crate::terminal::style::{BOLD, CYAN, DIM, PLAIN, YELLOW, paint};
use crate::terminal::text::{columns, fit, now, reveal, short_id};

impl Rows {
    /// An open request, with all that would run or change, and the command that answers it on `thread`.
    pub fn card(&self, request: &RequestView, thread: Option<&str>) -> Vec<String> {
        let by = request.asker.as_ref().map(|name| format!(" (asked by {name})"));
        let mut lines = vec![String::new()];
        let is_told_by_title = request.title.strip_prefix("Run ") == Some(&request.detail);
        if request.kind != RequestKind::Question {
            lines.extend(self.block(
                "",
                (YELLOW, "? "),
                BOLD,
                &format!("{}{}", reveal(&request.title), by.unwrap_or_default()),
            ));
        }
        let is_diff = request.detail.starts_with("@@");
        for line in reveal(&request.detail).lines().filter(|_| !is_told_by_title) {
            lines.extend(self.block("", (PLAIN, "  "), if is_diff { diff_style(line) } else { PLAIN }, line));
        }
        for question in &request.questions {
            lines.extend(self.block("", (YELLOW, "? "), BOLD, &question.text));
            for (choice, number) in question.choices.iter().zip(1..) {
                let about = if choice.description.is_empty() {
                    String::new()
                } else {
                    format!(" — {}", choice.description)
                };
                lines.extend(self.block(
                    "",
                    (CYAN, &format!("  {number}. ")),
                    PLAIN,
                    &format!("{}{about}", choice.label),
                ));
            }
        }
        if request.may_have_run {
            lines.extend(self.warning("You approved this before a restart, and it may already have run."));
        }
        lines.extend(
            thread
                .map(|thread| paint(DIM, &format!("  {}", answer::hint(thread, request).trim_matches('`')))),
        );
        lines
    }

    pub fn queue(&self, thread: &ThreadView) -> Vec<String> {
        let row = |message: &MessageView| {
            let steer = if message.steer { "(steer) " } else { "" };
            format!(
                "{}  {}",
                paint(DIM, &format!("{:>4}", message.id)),
                fit(&format!("{steer}{}", message.text), self.width.saturating_sub(8))
            )
        };
        let held = thread.queue_held.then(|| {
            self.aside(&format!(
                "Held until you send a message or run `abide continue {}`.",
                short_id(&thread.id)
            ))
        });
        thread.queue.iter().map(row).chain(held).collect()
    }

    /// All that is not in a response: what runs, what waits, and why.
    pub fn outstanding(&self, thread: &ThreadView) -> Vec<String> {
        let mut lines = Vec::new();
        let mut section = |heading: &str, rows: Vec<String>| {
            if !rows.is_empty() {
                lines.extend([String::new(), paint(BOLD, heading)].into_iter().chain(rows));
            }
        };
        section(
            "Started outside any turn",
            thread.roster.iter().flat_map(|roster| self.roster(roster)).collect(),
        );
        let background = thread.background.iter().map(|command| {
            let facts = format!("  {} · {}", duration_label(now().since(command.started_at)), command.id);
            format!(
                "  {} {}{}",
                paint(CYAN, "●"),
                fit(&command.command, self.width.saturating_sub(columns(&facts) + 4)),
                paint(DIM, &facts)
            )
        });
        section("In the background", background.collect());
        section("Queued", self.queue(thread));
        let next = self.aside(&format!("  abide continue {}", short_id(&thread.id)));
        let paused = |pause: &PauseView| {
            [self.block("", (PLAIN, "  "), YELLOW, &pause_text(pause)), vec![next.clone()]].concat()
        };
        section("Paused", thread.pause.iter().flat_map(paused).collect());
        lines.extend((thread.state == abide_core::view::ThreadState::Failed).then_some(next));
        lines.extend(thread.requests.iter().flat_map(|request| self.card(request, Some(&thread.id))));
        lines
    }
}
