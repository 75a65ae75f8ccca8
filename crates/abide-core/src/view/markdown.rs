//! A transcript as a Markdown document. What the user and the model wrote is Markdown already, and all
//! else is fenced.

use std::collections::BTreeMap;
use std::fmt::Write;

use pulldown_cmark::{Event, Parser, TagEnd};

use super::{Content, ItemView, Page, ToolView};
use crate::model::{Action, TodoState};

/// In a fence that is longer than any run of backticks in it.
fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// One line in which nothing is markup.
fn plain(text: &str) -> String {
    let escape =
        |c: char| ["\\`*_[]<>#|~&".contains(c).then_some('\\'), Some(if c.is_control() { ' ' } else { c })];
    text.chars().flat_map(escape).flatten().collect()
}

/// Markdown that has no HTML, and does not end inside a fence.
fn prose(text: &str) -> String {
    let (mut safe, mut copied) = (String::new(), 0);
    for (event, place) in Parser::new(text).into_offset_iter() {
        if matches!(event, Event::Html(_) | Event::InlineHtml(_)) && place.start >= copied {
            safe.extend([&text[copied..place.start], &text[place.clone()].replace('<', "&lt;")]);
            copied = place.end;
        }
    }
    safe.push_str(&text[copied..]);
    let probe = format!("{safe}\n\nend");
    if let Some((Event::End(TagEnd::CodeBlock), place)) = Parser::new(&probe).into_offset_iter().last() {
        let opening = probe[place].trim_start();
        let fence: String = opening.chars().take_while(|c| opening.starts_with(*c)).collect();
        safe = format!("{}\n{fence}", safe.trim_end());
    }
    safe
}

fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

fn tool(ToolView { action, title, state, input, output, diff, .. }: &ToolView) -> String {
    let mut parts = vec![format!("**{}** ({})", plain(title), format!("{state:?}").to_lowercase())];
    parts.extend(
        (!input.is_empty() && diff.is_none())
            .then(|| fenced(if *action == Action::Run { "sh" } else { "" }, input)),
    );
    parts.extend((!output.is_empty()).then(|| fenced(if diff.is_some() { "diff" } else { "" }, output)));
    parts.join("\n\n")
}

fn item(item: &ItemView) -> String {
    match &item.content {
        Content::Message { text, .. } => prose(text),
        Content::Reasoning { text, .. } => quoted(&format!("*Reasoning:*\n\n{}", prose(text))),
        Content::Steer { message } => {
            format!("**You, during the turn:**\n\n{}", quoted(&prose(&message.text)))
        }
        Content::Tool(call) => tool(call),
        Content::Request { request } => {
            let detail = (!request.detail.is_empty()).then(|| format!("\n\n{}", fenced("", &request.detail)));
            format!(
                "**Asked:** {} ({}){}",
                plain(&request.title),
                plain(request.settled.as_deref().unwrap_or("open")),
                detail.unwrap_or_default()
            )
        }
        Content::Todos { todos } => {
            let lines = todos.iter().map(|todo| {
                format!(
                    "- [{}] {}",
                    if todo.state == TodoState::Completed { 'x' } else { ' ' },
                    plain(&todo.title)
                )
            });
            lines.collect::<Vec<_>>().join("\n")
        }
        Content::Roster(roster) => {
            let lines = roster.subagents.iter().map(|entry| {
                format!("- Subagent **{}** ({}): {}", plain(&entry.name), plain(&entry.id), entry.label)
            });
            lines.collect::<Vec<_>>().join("\n")
        }
        Content::Report { name, text, .. } => {
            format!("**{} reported:**\n\n{}", plain(name), quoted(&prose(text)))
        }
        Content::Compaction { text } => format!("---\n\n*{}*", plain(text)),
        Content::Restart { text, .. } | Content::Notice { text, .. } => format!("*{}*", plain(text.trim())),
    }
}

impl Page {
    pub fn markdown(&self) -> String {
        let (thread, mut names) = (&self.thread, BTreeMap::new());
        let mut document = format!("# {}\n", plain(&thread.title));
        let mut add = |paragraph: String| _ = write!(document, "\n{}\n", paragraph.trim_end());
        add(plain(&format!("{} in {}, thread {}", thread.agent, thread.dir, thread.id)));
        for response in &self.responses {
            response.prompt.iter().for_each(|prompt| add(format!("## You\n\n{}", quoted(&prose(prompt)))));
            response.attachments.iter().for_each(|file| add(format!("*Attached: {}*", plain(&file.name))));
            add(format!("## {} · {}", plain(&thread.agent), response.label.as_deref().unwrap_or("Working")));
            for view in &response.items {
                if let Content::Roster(roster) = &view.content {
                    names.extend(roster.subagents.iter().map(|entry| (&entry.id, &entry.name)));
                }
                add(match &view.subagent {
                    Some(id) => {
                        quoted(&format!("*{}:*\n\n{}", plain(names.get(id).unwrap_or(&id)), item(view)))
                    }
                    None => item(view),
                });
            }
        }
        document
    }
}

#[test]
fn prose_has_no_html_and_closes_its_fence() {
    assert_eq!(
        prose("a Vec<String>, `<b>`\n\n<script>\nx\n</script>"),
        "a Vec&lt;String>, `<b>`\n\n&lt;script>\nx\n&lt;/script>"
    );
    assert_eq!(prose("````html\n<b>\n```\n"), "````html\n<b>\n```\n````");
    assert_eq!(prose("~~~\nclosed\n~~~"), "~~~\nclosed\n~~~");
}
