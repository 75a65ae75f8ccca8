//! What each key does in a chat. It goes to the first of these that wants it: a question, a request that is being
//! answered, the menu of completions, the chat itself, and the editor.

use std::time::Instant;

use abide_api::{Feature, Stop};
use abide_core::view::ThreadState;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::lookups::Lookup;
use super::state::{Chat, Leaving, Question};
use super::tasks::{Draft, Task};
use super::{commands, footer, slash_command};
use crate::api_commands::answer::answer_call;
use crate::failure::Exit;
use crate::terminal::dialog::Intent;
use crate::terminal::format::name_or_id;
use crate::terminal::input::{Input, is_control};
use crate::terminal::window::line_width;

pub fn take(chat: &mut Chat, input: Input) {
    let typed_before = chat.composer.editor.before_cursor().to_owned();
    match input {
        Input::Key(key) => press(chat, key),
        Input::Paste(text) => paste(chat, &text),
        Input::Focus { is_gained } => {
            chat.has_focus = is_gained;
            chat.mark_as_seen();
        }
        Input::Resized => {}
    }
    if chat.composer.editor.before_cursor() != typed_before {
        note_text_changed(chat);
    }
}

fn note_text_changed(chat: &mut Chat) {
    // The menu on the screen was made for another text.
    chat.offers.menu = None;
    chat.offers.is_dismissed = false;
    chat.offers.is_choosing_mode = false;
    if chat.composer.editor.text() == "/"
        && let Some(thread) = chat.thread.clone()
    {
        chat.lookups.push(Lookup::Catalog { thread });
    }
}

fn paste(chat: &mut Chat, text: &str) {
    chat.answer_question(false);
    let is_reply = chat.pane.dialog.is_taking_text();
    chat.pane.dialog.paste(text);
    if !is_reply {
        chat.composer.editor.insert(text);
    }
}

fn press(chat: &mut Chat, key: KeyEvent) {
    if is_control(key, 'c') {
        return interrupt(chat);
    }
    if chat.leaving == Leaving::OnNextCtrlC {
        chat.leaving = Leaving::No;
    }
    if chat.question.is_some() {
        return press_in_question(chat, key);
    }
    if press_in_request(chat, key) {
        return;
    }
    if key.code == KeyCode::Esc && !chat.offers.is_choosing_mode && holds_bare_command(chat) {
        // If the command stayed, the next message would become its argument.
        chat.composer.editor.replace("");
    } else if !press_in_menu(chat, key) {
        press_in_chat(chat, key);
    }
}

fn holds_bare_command(chat: &Chat) -> bool {
    slash_command::parse(chat.composer.editor.text()).is_some_and(|(_, argument)| argument.is_empty())
}

/// A question can appear while the user types. So any other word than a reply declines it, and goes to the editor.
fn press_in_question(chat: &mut Chat, key: KeyEvent) {
    let Some(Question { reply, .. }) = &mut chat.question else { return };
    match key.code {
        KeyCode::Char(letter) if !key.modifiers.contains(KeyModifiers::CONTROL) => {
            reply.push(letter);
            let is_start_of_reply = ["yes", "no"].iter().any(|word| word.starts_with(&reply.to_lowercase()));
            if !is_start_of_reply {
                chat.composer.editor.insert(reply);
                chat.answer_question(false);
            }
        }
        KeyCode::Backspace => drop(reply.pop()),
        KeyCode::Enter => {
            let is_yes = reply.starts_with(['y', 'Y']);
            chat.answer_question(is_yes);
        }
        KeyCode::Esc => chat.answer_question(false),
        _ => {}
    }
}

fn interrupt(chat: &mut Chat) {
    if chat.composer.editor.is_blank() {
        chat.composer.editor.replace("");
    }
    if chat.question.is_some() {
        chat.answer_question(false);
    } else if chat.pane.dialog.is_being_answered() {
        chat.take_reply_back();
    } else if !chat.composer.editor.is_blank() {
        chat.composer.take();
    } else if !chat.files.is_empty() {
        chat.files.clear();
    } else if chat.leaving == Leaving::No {
        chat.leaving = Leaving::OnNextCtrlC;
    } else {
        leave(chat);
    }
}

fn leave(chat: &mut Chat) {
    chat.leaving = if chat.leaving == Leaving::AfterTasks { Leaving::AtOnce } else { Leaving::AfterTasks };
}

/// Returns whether the key was meant for the request.
fn press_in_request(chat: &mut Chat, key: KeyEvent) -> bool {
    let dialog = &mut chat.pane.dialog;
    if dialog.request().is_none() {
        return false;
    }
    let is_arrow_free = chat.composer.editor.is_blank() && !chat.offers.is_choosing_mode;
    let moves_down = is_control(key, 'o') || (key.code == KeyCode::Down && is_arrow_free);
    let is_menu_key = matches!(key.code, KeyCode::Up | KeyCode::Down | KeyCode::Enter | KeyCode::Esc);
    let ticks = key.code == KeyCode::Char(' ') && dialog.takes_space();
    let is_for_request =
        moves_down || ticks || dialog.is_taking_text() || (dialog.is_being_answered() && is_menu_key);
    if moves_down && chat.composer.editor.is_blank() {
        // A space that was left here would turn the next command into a message.
        chat.composer.editor.replace("");
    }

    // The dialog gets the editor's keys too, since each of them has to drop its selection.
    let key = if moves_down { KeyCode::Down.into() } else { key };
    let is_arrow_of_editor = key.code == KeyCode::Down && !is_for_request;
    if !is_arrow_of_editor
        && let Some(Intent::Answer { request, answer }) = dialog.press(key, Instant::now())
        && let Some(thread) = &chat.thread
    {
        chat.submit(answer_call(thread, &request, answer));
    }
    is_for_request
}

/// Returns whether the key was meant for the menu.
fn press_in_menu(chat: &mut Chat, key: KeyEvent) -> bool {
    let Some(menu) = &mut chat.offers.menu else { return false };
    match key.code {
        KeyCode::Up => menu.move_selection(-1),
        KeyCode::Down => menu.move_selection(1),
        KeyCode::BackTab if chat.offers.is_choosing_mode => menu.move_selection(1),
        KeyCode::Tab => take_choice(chat, false),
        KeyCode::Enter if key.modifiers.is_empty() => take_choice(chat, true),
        KeyCode::Esc => {
            chat.offers.menu = None;
            chat.offers.is_dismissed = true;
            chat.offers.is_choosing_mode = false;
        }
        _ => return false,
    }
    true
}

fn take_choice(chat: &mut Chat, may_carry_out: bool) {
    let Some(menu) = chat.offers.menu.take() else { return };
    let choice = menu.selected();
    if std::mem::take(&mut chat.offers.is_choosing_mode) {
        carry_out_if_command(chat, &choice.insertion);
        return;
    }
    chat.composer.editor.replace_before_cursor(menu.replaced_bytes, &choice.insertion);
    if may_carry_out && choice.is_whole_command {
        send(chat, false);
    }
}

fn press_in_chat(chat: &mut Chat, key: KeyEvent) {
    let editor = &mut chat.composer.editor;
    let editor_width = footer::editor_width(line_width());
    match key.code {
        KeyCode::Enter if key.modifiers != KeyModifiers::NONE => editor.insert("\n"),
        KeyCode::Enter if editor.before_cursor().ends_with('\\') => editor.replace_before_cursor(1, "\n"),
        KeyCode::Enter => send(chat, false),
        _ if is_control(key, 's') => send(chat, true),
        _ if is_control(key, 'd') && editor.is_blank() => leave(chat),
        KeyCode::Esc => stop_turn(chat),
        KeyCode::BackTab => {
            chat.offers.menu = None;
            chat.offers.is_choosing_mode = true;
        }
        KeyCode::Up => {
            if chat.composer.shows_history() || !chat.composer.editor.move_by_rows(-1, editor_width) {
                chat.composer.recall_older();
            }
        }
        KeyCode::Down => {
            if !editor.move_by_rows(1, editor_width) {
                chat.composer.recall_newer();
            }
        }
        _ => editor.press(key),
    }
}

fn send(chat: &mut Chat, steers: bool) {
    if chat.composer.editor.is_blank() {
        return;
    }
    let typed = chat.composer.editor.text();
    // A bare name gets its space, and with that its choices.
    if slash_command::parse(typed).is_some_and(|(help, _)| help.needs_argument() && help.name == typed) {
        chat.composer.editor.replace(&format!("{typed} "));
        return;
    }
    if typed.starts_with('!') && !typed.trim_end().contains('\n') {
        return explain_missing_shell(chat);
    }
    let text = chat.composer.take();
    if !carry_out_if_command(chat, &text) {
        let files = std::mem::take(&mut chat.files);
        let text = text.trim_end().to_owned();
        chat.tasks.push_back(Task::Unaddressed(Draft { text, files, steers, confirmed: None }));
    }
}

/// The agents' own terminals run what follows a `!`. Here it would be a prompt, which costs money.
fn explain_missing_shell(chat: &mut Chat) {
    let ways_to_run = match chat.summary() {
        Some(thread) => format!("press Ctrl-Z, or use `abide exec {} -- COMMAND`", name_or_id(thread)),
        None => "press Ctrl-Z".into(),
    };
    let hint = format!("to send it to the agent, put a space before it; to run it, {ways_to_run}");
    chat.warn(&Exit::Usage.because("a chat is not a shell", hint));
}

/// Returns whether `text` is one of the chat's own commands.
fn carry_out_if_command(chat: &mut Chat, text: &str) -> bool {
    let Some((help, argument)) = slash_command::parse(text) else { return false };
    if let Err(failure) = commands::carry_out(chat, help, argument) {
        chat.warn(&failure);
    }
    true
}

fn stop_turn(chat: &mut Chat) {
    let Some(thread) = chat.summary() else { return };
    if thread.settled.is_some() && thread.state != ThreadState::Waiting {
        return;
    }
    // Where an agent can only be stopped whole, that comes to the same as long as nothing runs in the background.
    let can_only_stop_whole =
        chat.agent().is_some_and(|agent| !agent.capabilities.features.contains(&Feature::StopTurn));
    let stops_whole = can_only_stop_whole && thread.background.is_empty();
    let stop = Stop { turn: !stops_whole, subagent: None };
    chat.tasks.push_back(Task::StopTurn { thread: thread.id.clone(), stop });
}
