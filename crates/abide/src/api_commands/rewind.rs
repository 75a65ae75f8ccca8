//! `rewind`.

use std::io::ErrorKind;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, FileStatus, NewRewind, RewindHalf, RewindPreview, RewoundFile};

use super::calling_agent::forbid_to_agents;
use super::print_notes;
use crate::args;
use crate::client::Client;
use crate::failure::{Exit, Result};
use crate::terminal::format::{count, short_id};
use crate::terminal::style::{BOLD, DIM, RED, paint};
use crate::terminal::text::{clean, reveal};
use crate::terminal::{confirm, is_interactive, print, print_json};

pub async fn run(client: &Client, args: args::Rewind) -> Result {
    if !args.dry_run {
        forbid_to_agents(client.home(), "rewind a thread")?;
    }
    let only = match (args.files, args.conversation) {
        (true, _) => Some(RewindHalf::Files),
        (_, true) => Some(RewindHalf::Conversation),
        _ => None,
    };
    let mut body = NewRewind { to: args.to, undo: args.undo, only, force: args.force, shown: None };
    let rewind_path = thread_path(&args.thread, "/rewind");
    if let Some(key) = &args.key
        && !args.dry_run
    {
        // A repeat could not be previewed, since the thread has gone back by then.
        let accepted = client.call(&ApiCall::post(rewind_path, &body).with_key(key)).await?;
        return Ok(report_done(&accepted, args.undo));
    }

    let preview: RewindPreview = client.call(&ApiCall::post(format!("{rewind_path}/preview"), &body)).await?;
    let printed = if args.json { print_json(&preview) } else { print(&describe(&preview, args.undo)) };
    // A reader that has seen enough, as `head` does, has not called the rewind off.
    if let Err(error) = printed
        && error.kind() != ErrorKind::BrokenPipe
    {
        return Err(error.into());
    }
    if let Some(refusal) = preview.refusal {
        return Err(refusal.into());
    }
    if args.dry_run {
        return Ok(Exit::Completed);
    }
    if !args.yes && is_interactive() && !confirm(if args.undo { "Undo the rewind" } else { "Rewind" })? {
        return Err(Exit::Failed.because("nothing was changed", ""));
    }

    body.shown = Some(preview.version);
    let accepted: Accepted = client.call(&ApiCall::post(rewind_path, &body)).await?;
    let exit = report_done(&accepted, args.undo);
    let offers_prompt = preview.changes_conversation && !args.json;
    if offers_prompt && let Some(prompt) = preview.prompt {
        print(&[String::new(), paint(DIM, "Its message, to edit and send again:"), clean(&prompt)])?;
    }
    Ok(exit)
}

fn report_done(accepted: &Accepted, is_undo: bool) -> Exit {
    print_notes(&accepted.notes);
    if is_undo {
        eprintln!("The rewind is undone.");
    } else {
        eprintln!("Rewound. `abide rewind {} --undo` takes that back.", short_id(&accepted.id));
    }
    Exit::Completed
}

pub(super) fn describe(preview: &RewindPreview, is_undo: bool) -> Vec<String> {
    let number = preview.number;
    let responses = count(preview.responses.into(), "response");
    let heading = match (is_undo, preview.changes_conversation) {
        (false, true) => format!("Back to before response {number}. The model forgets {responses}."),
        (false, false) => {
            format!("The files go back to before response {number}. The model forgets nothing.")
        }
        (true, true) if preview.responses > 0 => {
            format!("The conversation comes back from response {number} on, in place of {responses} since.")
        }
        (true, true) => format!("The conversation comes back from response {number} on."),
        (true, false) => "The files come back as they were before the rewind.".into(),
    };
    let mut lines = vec![paint(BOLD, &heading)];
    lines.extend(preview.files.iter().map(file_line));
    if preview.files.iter().any(|file| file.no_edit_tool) {
        lines.push(paint(
            DIM,
            "* No edit tool touched it: a command changed it, or you did during a response.",
        ));
    }
    lines.extend(preview.notes.iter().map(|note| reveal(note)));
    lines
}

fn file_line(file: &RewoundFile) -> String {
    let verb = match file.status {
        FileStatus::Added => "bring back",
        FileStatus::Deleted => "delete",
        _ => "restore",
    };
    let mark = if file.no_edit_tool { " *" } else { "" };
    let remark = if file.conflict {
        paint(RED, "  you changed it too")
    } else if file.contested {
        paint(RED, "  another thread may have changed it")
    } else if file.merged {
        paint(DIM, "  your own change stays")
    } else {
        String::new()
    };
    format!("  {verb:<10}  {}{mark}{remark}", reveal(&file.path).replace('\n', "\\n"))
}
