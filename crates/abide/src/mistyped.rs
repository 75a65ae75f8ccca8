//! A prompt may start with a hyphen, so the parser would take a mistyped option for one and send it to the model.

use clap::{Command, CommandFactory};

use crate::args::Args;
use crate::failure::{Exit, Result};

const COMMANDS_WITH_A_PROMPT: [&str; 3] = ["run", "send", "queue"];

/// `words` are the arguments after the program's name. All that follows `--` is meant as text.
pub fn refuse_unknown_option(words: &[String]) -> Result<()> {
    let Some((name, rest)) =
        words.split_first().filter(|(name, _)| COMMANDS_WITH_A_PROMPT.contains(&name.as_str()))
    else {
        return Ok(());
    };
    let mut options =
        rest.iter().take_while(|word| *word != "--").filter_map(|word| option_in(word)).peekable();
    if options.peek().is_none() {
        return Ok(());
    }
    let program = Args::command();
    let command = program.find_subcommand(name).expect("each is a command");
    match options.find(|option| !is_known(option, command)) {
        Some(option) => Err(Exit::Usage.because(
            format!("there is no option {option}"),
            format!("see `abide {name} --help`; if it is the prompt, put `--` before it"),
        )),
        None => Ok(()),
    }
}

/// The option that `word` looks like, without its value. Editors turn two hyphens into a dash.
fn option_in(word: &str) -> Option<&str> {
    let option = word.split_once('=').map_or(word, |(option, _)| option);
    let name = option.trim_start_matches(['-', '–', '—']);
    let is_one_word =
        name.starts_with(|c: char| c.is_ascii_alphabetic()) && !name.contains(char::is_whitespace);
    (name != option && is_one_word).then_some(option)
}

fn is_known(option: &str, command: &Command) -> bool {
    let has_long = |name| name == "help" || command.get_arguments().any(|arg| arg.get_long() == Some(name));
    let has_short =
        |letter| letter == 'h' || command.get_arguments().any(|arg| arg.get_short() == Some(letter));
    match (option.strip_prefix("--"), option.strip_prefix('-')) {
        (Some(name), _) => has_long(name),
        (None, Some(letters)) => letters.chars().all(has_short),
        (None, None) => false,
    }
}
