//! The parts of a thread that are in no response: what runs, what waits, and why.

use abide_core::model::{Question, RequestKind, duration_label};
use abide_core::view::{RequestView, ThreadState, ThreadView, UnreachableView};

use super::{Renderer, pause_text};
use crate::terminal::format::{answer_command, local_time, now, short_id};
use crate::terminal::markdown::Markdown;
use crate::terminal::style::{BOLD, CYAN, DIM, Mark, PLAIN, YELLOW, diff_style, paint};
use crate::terminal::text::{columns, fit, reveal};

const QUESTION_MARK: Mark = Mark::new(YELLOW, "? ");
const PLAIN_INDENT: Mark = Mark::new(PLAIN, "  ");

impl Renderer {
    pub fn outstanding(&self, thread: &ThreadView) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(roster) = &thread.roster {
            add_section(&mut lines, "Started outside any turn", self.roster(roster));
        }
        add_section(&mut lines, "In the background", self.background_commands(thread));
        add_section(&mut lines, "Queued", self.queue(thread));

        if let Some(moving) = &thread.moving {
            add_section(&mut lines, "Moving", self.paragraph("", PLAIN_INDENT, DIM, &moving.step));
        }
        if let Some(unreachable) = &thread.unreachable {
            add_section(
                &mut lines,
                "Unreachable",
                self.paragraph("", PLAIN_INDENT, YELLOW, &unreachable_text(unreachable)),
            );
        }

        let continue_hint = self.dim_line(&format!("  abide continue {}", short_id(&thread.id)));
        if let Some(pause) = &thread.pause {
            add_section(&mut lines, "Paused", self.paragraph("", PLAIN_INDENT, YELLOW, &pause_text(pause)));
            lines.push(continue_hint.clone());
        }
        if thread.state == ThreadState::Failed {
            lines.push(continue_hint);
        }
        for request in &thread.requests {
            lines.extend(self.request(request));
            lines.push(paint(DIM, &format!("  {}", answer_command(&thread.id, request))));
        }
        lines
    }

    /// A request in full, with all that would run or change.
    pub fn request(&self, request: &RequestView) -> Vec<String> {
        let mut lines = vec![String::new()];
        if request.kind != RequestKind::Question {
            let mut title = reveal(&request.title);
            if let Some(asker) = &request.asker {
                title += &format!(" (asked by {asker})");
            }
            lines.extend(self.paragraph("", QUESTION_MARK, BOLD, &title));
        }
        let is_detail_in_title = request.title.strip_prefix("Run ") == Some(&request.detail);
        if request.kind == RequestKind::Plan {
            lines.extend(self.plan(&request.detail));
        } else if !is_detail_in_title {
            let is_diff = is_diff(request);
            for line in reveal(&request.detail).lines() {
                let style = if is_diff { diff_style(line) } else { PLAIN };
                lines.extend(self.paragraph("", PLAIN_INDENT, style, line));
            }
        }
        if let Some(reason) = &request.reason {
            lines.extend(self.paragraph("", PLAIN_INDENT, DIM, &format!("Why it asks: {}", reveal(reason))));
        }
        for question in &request.questions {
            lines.extend(self.question(question));
        }
        if request.may_have_run {
            lines.extend(self.warning("You approved this before a restart, and it may already have run."));
        }
        lines
    }

    pub fn queue(&self, thread: &ThreadView) -> Vec<String> {
        let mut lines = Vec::new();
        for message in &thread.queue {
            let id = paint(DIM, &format!("{:>4}", message.id));
            let steer = if message.steer { "(steer) " } else { "" };
            let text = fit(&format!("{steer}{}", message.text), self.width.saturating_sub(8));
            lines.push(format!("{id}  {text}"));
        }
        let unlisted = thread.queue_length.saturating_sub(thread.queue.len());
        if unlisted > 0 {
            let id = short_id(&thread.id);
            lines.push(self.dim_line(&format!("And {unlisted} more, which `abide queue {id}` lists.")));
        }
        if thread.queue_held {
            let id = short_id(&thread.id);
            lines
                .push(self.dim_line(&format!("Held until you send a message or run `abide continue {id}`.")));
        }
        lines
    }

    /// A plan reads as an answer does, with a blank line on each side.
    fn plan(&self, plan: &str) -> Vec<String> {
        let markdown = Markdown::new(PLAIN, !self.has_colour);
        let mut lines = vec![String::new()];
        lines.extend(markdown.rows_to_end(reveal(plan).trim_end(), self.width));
        lines.push(String::new());
        lines
    }

    fn question(&self, question: &Question) -> Vec<String> {
        let mut lines = self.paragraph("", QUESTION_MARK, BOLD, &question.text);
        for (index, choice) in question.choices.iter().enumerate() {
            let number = format!("  {}. ", index + 1);
            let mut text = choice.label.clone();
            if !choice.description.is_empty() {
                text += &format!(" — {}", choice.description);
            }
            lines.extend(self.paragraph("", Mark::new(CYAN, &number), PLAIN, &text));
        }
        lines
    }

    fn background_commands(&self, thread: &ThreadView) -> Vec<String> {
        let mut lines = Vec::new();
        for background in &thread.background {
            let running_time = duration_label(now().since(background.started_at));
            let facts = format!("  {running_time} · {}", background.id);
            let command = fit(&background.command, self.width.saturating_sub(columns(&facts) + 4));
            lines.push(format!("  {} {command}{}", paint(CYAN, "●"), paint(DIM, &facts)));
        }
        lines
    }
}

pub fn is_diff(request: &RequestView) -> bool {
    request.detail.starts_with("@@")
}

/// A section with nothing in it is left out.
fn add_section(lines: &mut Vec<String>, heading: &str, body: Vec<String>) {
    if !body.is_empty() {
        lines.push(String::new());
        lines.push(paint(BOLD, heading));
        lines.extend(body);
    }
}

fn unreachable_text(unreachable: &UnreachableView) -> String {
    let mut lines = vec![unreachable.why.clone()];
    if let Some(last_contact) = unreachable.last_contact {
        lines.push(format!("Last contact: {}", local_time(last_contact)));
    }
    if !unreachable.pending.is_empty() {
        lines.push(format!("Pending: {}", unreachable.pending.join(", ")));
    }
    lines.push(format!("Next: {}", unreachable.hint));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::terminal::text::clean;

    #[test]
    fn a_plan_is_styled_and_set_off_and_hides_no_control_character() {
        let request = json!({
            "id": "r", "kind": "plan", "title": "Go ahead", "detail": "# Plan\n- run `ls\u{1b}[8m` **twice**\n",
            "questions": [], "may_have_run": false, "offers": [],
        });
        let renderer = Renderer { has_colour: true, width: 40, ..Renderer::abridged() };
        let lines = renderer.request(&serde_json::from_value(request).unwrap());
        assert_eq!(clean(&lines.join("\n")), "\n? Go ahead\n\nPlan\n• run ls\\u{1b}[8m twice\n");
    }
}
