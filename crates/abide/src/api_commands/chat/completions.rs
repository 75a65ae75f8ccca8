//! What the text before the cursor could become: a command, its argument, or a file.

use std::path::Path;

use super::commands::path_of;
use super::lookups::Lookup;
use super::slash_command::{self, COMMANDS, SlashCommand};
use super::state::Chat;
use crate::api_commands::input::absolute_dir;
use crate::terminal::menu::{Choice, Menu};
use crate::terminal::text::fit;

const OUTPUTS_OFFERED: usize = 100;

/// One thing that a command takes.
struct Argument {
    value: String,
    description: String,
}

/// Makes the menu for the text as it now stands, and asks the host for the files that it needs.
pub fn refresh(chat: &mut Chat) {
    find_files(chat);
    let selected_before = chat.offers.menu.as_ref().map(|menu| menu.selected().label.clone());
    chat.offers.menu = menu(chat);
    if let (Some(menu), Some(label)) = (&mut chat.offers.menu, selected_before) {
        menu.select(&label);
    }
}

fn menu(chat: &Chat) -> Option<Menu> {
    if chat.offers.is_choosing_mode {
        return argument_menu(chat, "/mode ");
    }
    // The arrow keys have to go on through the history, also past a command.
    if chat.offers.is_dismissed || chat.composer.shows_history() {
        return None;
    }
    let typed = chat.composer.editor.before_cursor();
    if let Some(part_of_path) = attachment(chat) {
        return attachment_menu(chat, part_of_path);
    }
    if let Some(part_of_path) = file_mention(typed) {
        return mention_menu(chat, part_of_path);
    }
    if !typed.starts_with('/') || typed != chat.composer.editor.text() {
        return None;
    }
    if typed.contains(char::is_whitespace) { argument_menu(chat, typed) } else { command_menu(chat, typed) }
}

/// What follows the `@`, if `typed` ends in a word that starts with one.
fn file_mention(typed: &str) -> Option<&str> {
    typed.rsplit(char::is_whitespace).next()?.strip_prefix('@')
}

/// What follows `/attach`, while the cursor is at its end.
fn attachment(chat: &Chat) -> Option<&str> {
    let editor = &chat.composer.editor;
    let (help, argument) = slash_command::parse(editor.text())?;
    let is_past_name = editor.text() != help.name && editor.before_cursor() == editor.text();
    (help.command == SlashCommand::Attach && is_past_name).then_some(argument)
}

/// One search runs at a time, and the next is for whatever has been typed by then.
fn find_files(chat: &mut Chat) {
    let attachment = attachment(chat);
    let Some(text) = attachment.or(file_mention(chat.composer.editor.before_cursor())) else {
        chat.offers.files = None;
        return;
    };
    let is_found = chat.offers.files.as_ref().is_some_and(|files| files.text == text);
    if is_found || chat.offers.is_finding_files {
        return;
    }
    let lookup = if attachment.is_some() {
        // An attachment is read where the chat runs, which need not be where the thread does.
        let Ok(dir) = absolute_dir(Path::new(".")) else { return };
        Lookup::Files { dir, thread: None, text: text.into() }
    } else {
        let dir = chat.summary().map_or(&chat.new_thread.dir, |thread| &thread.dir).clone();
        Lookup::Files { dir, thread: chat.thread.clone(), text: text.into() }
    };
    chat.lookups.push(lookup);
    chat.offers.is_finding_files = true;
}

/// Until the search for `part_of_path` is done, these are the paths of the last search that still fit.
fn found_paths<'a>(chat: &'a Chat, part_of_path: &str) -> Vec<&'a String> {
    let Some(found) = &chat.offers.files else { return Vec::new() };
    let is_current = found.text == part_of_path;
    found.paths.iter().filter(|path| is_current || contains_in_any_case(path, part_of_path)).collect()
}

fn mention_menu(chat: &Chat, part_of_path: &str) -> Option<Menu> {
    let mut choices = Vec::new();
    for path in found_paths(chat, part_of_path) {
        let insertion = if path.contains(' ') { format!("@\"{path}\" ") } else { format!("@{path} ") };
        choices.push(Choice {
            label: path.clone(),
            description: String::new(),
            insertion,
            is_whole_command: false,
        });
    }
    Menu::new(choices, "@".len() + part_of_path.len())
}

fn attachment_menu(chat: &Chat, part_of_path: &str) -> Option<Menu> {
    // The search leaves out what git ignores, and Enter must not swap such a file for one with a like name.
    if path_of(part_of_path).is_file() {
        return None;
    }
    let mut choices = Vec::new();
    for path in found_paths(chat, part_of_path) {
        let insertion = format!("/attach {}", shlex::try_quote(path).ok()?);
        choices.push(Choice {
            label: path.clone(),
            description: String::new(),
            insertion,
            is_whole_command: true,
        });
    }
    Menu::new(choices, chat.composer.editor.text().len())
}

fn command_menu(chat: &Chat, typed: &str) -> Option<Menu> {
    let mut choices = Vec::new();
    for own in &COMMANDS {
        choices.push(command_choice(own.name, own.description, typed));
    }
    for agents in chat.catalog().into_iter().flat_map(|catalog| &catalog.commands) {
        let name = format!("/{}", agents.name);
        if slash_command::parse(&name).is_none() {
            choices.push(command_choice(&name, &agents.description, typed));
        }
    }
    choices.retain(|choice| choice.label.starts_with(typed));
    choices.sort_by_key(|choice| choice.label != typed);
    Menu::new(choices, typed.len())
}

/// Enter only completes the start of a name, so that a slip of two letters stops or forks nothing.
fn command_choice(name: &str, description: &str, typed: &str) -> Choice {
    let is_whole_command = name == typed;
    let insertion = if is_whole_command { name.into() } else { format!("{name} ") };
    Choice { label: name.into(), description: description.into(), insertion, is_whole_command }
}

fn argument_menu(chat: &Chat, typed: &str) -> Option<Menu> {
    let (help, typed_argument) = slash_command::parse(typed)?;
    let mut choices = Vec::new();
    for Argument { value, description } in arguments(chat, help.command) {
        // A number that is not listed must not be taken for a longer one that is.
        let fits = match help.command {
            SlashCommand::Rewind | SlashCommand::Fork | SlashCommand::Show => {
                typed_argument.is_empty() || value == typed_argument
            }
            _ => contains_in_any_case(&value, typed_argument),
        };
        if fits {
            let insertion = format!("{} {value}", help.name);
            choices.push(Choice { label: value, description, insertion, is_whole_command: true });
        }
    }
    choices.sort_by_key(|choice| choice.label != typed_argument);
    let mut menu = Menu::new(choices, typed.len())?;
    if typed_argument.is_empty()
        && let Some(current) = current_argument(chat, help.command)
    {
        menu.select(current);
    }
    Some(menu)
}

fn arguments(chat: &Chat, command: SlashCommand) -> Vec<Argument> {
    let mut arguments = Vec::new();
    let mut add = |value: &str, description: &str| {
        arguments.push(Argument { value: value.into(), description: description.into() });
    };
    match command {
        SlashCommand::Mode => {
            for mode in chat.agent().into_iter().flat_map(|agent| &agent.capabilities.modes) {
                add(mode, describe_mode(mode));
            }
        }
        SlashCommand::Model => {
            for model in chat.catalog().into_iter().flat_map(|catalog| &catalog.models) {
                add(&model.name, &model.description);
            }
        }
        SlashCommand::Effort => {
            for effort in chat.current_model().into_iter().flat_map(|model| &model.efforts).flatten() {
                add(effort, "");
            }
        }
        SlashCommand::Agent => {
            for agent in chat.offers.agents.iter().filter(|agent| agent.installed) {
                add(&agent.name, "");
            }
        }
        SlashCommand::Rewind | SlashCommand::Fork => {
            let loaded = chat.page.iter().flat_map(|page| &page.responses);
            // A page that was loaded again reaches into the older ones.
            let first_loaded = loaded.clone().next().map(|first| first.id);
            let older = chat.offers.older_responses.iter().filter(|older| Some(older.id) < first_loaded);
            for response in older.chain(loaded).rev().filter(|response| !response.rewound) {
                let prompt = response.prompt.as_deref().and_then(|prompt| prompt.lines().next());
                add(&response.number.to_string(), &fit(prompt.unwrap_or_default(), 200));
            }
        }
        SlashCommand::Show => {
            for (index, (_, tool)) in chat.outputs().take(OUTPUTS_OFFERED).enumerate() {
                add(&(index + 1).to_string(), &tool.title);
            }
        }
        _ => {}
    }
    arguments
}

fn current_argument(chat: &Chat, command: SlashCommand) -> Option<&str> {
    let settings = chat.settings();
    match command {
        SlashCommand::Mode => settings.mode.map(|mode| mode.name()),
        SlashCommand::Model => chat.current_model().map(|model| model.name.as_str()),
        SlashCommand::Effort => settings.effort,
        SlashCommand::Agent => settings.agent,
        _ => None,
    }
}

fn describe_mode(mode: &str) -> &'static str {
    match mode {
        "plan" => "Reads and plans, and changes nothing",
        "ask" => "Asks before edits and commands",
        "edits" => "Edits files, and asks before commands",
        "full" => "Never asks",
        _ => "The agent's own",
    }
}

fn contains_in_any_case(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}
