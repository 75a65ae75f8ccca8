//! Reading a message's text and files from the command line and from stdin.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use abide_core::Problem;
use abide_core::Refusal;
use abide_core::model::{MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, MAX_TEXT_BYTES};
use rustix::event::{PollFd, PollFlags};

use crate::args::Message;
use crate::failure::{Exit, Failure, Result};

/// Stands for stdin, as a prompt and as a file.
const STDIN: &str = "-";

pub struct Content {
    pub prompt: String,
    pub files: Vec<AttachedFile>,
}

pub struct AttachedFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Content {
    pub fn read(message: &Message) -> Result<Self> {
        if message.attach.len() > MAX_ATTACHMENTS {
            return Err(refused(Refusal::TooManyAttachments));
        }
        let is_prompt_on_stdin = message.prompt.as_deref().is_none_or(|prompt| prompt == STDIN);
        let is_stdin = |path: &Path| path == Path::new(STDIN) || path == Path::new("/dev/stdin");
        let files_on_stdin = message.attach.iter().filter(|path| is_stdin(path)).count();
        let uses_of_stdin = files_on_stdin + usize::from(is_prompt_on_stdin);
        if uses_of_stdin > 1 {
            let hint = "give the prompt as an argument, and `--attach -` once";
            return Err(Exit::Usage.because("stdin can be read only once", hint));
        }
        let prompt = read_prompt(message.prompt.clone())?;
        let files = message.attach.iter().map(|path| read_file(path)).collect::<Result<_>>()?;
        if uses_of_stdin == 0 {
            warn_of_unread_input();
        }
        Ok(Self { prompt, files })
    }
}

pub fn read_prompt(argument: Option<String>) -> Result<String> {
    if let Some(prompt) = argument.filter(|prompt| prompt != STDIN) {
        return Ok(prompt);
    }
    // CRLF and a byte-order mark do not count toward the limit, which the host applies exactly.
    let limit = 2 * MAX_TEXT_BYTES + 8;
    let mut bytes = Vec::new();
    if stdin_for("message").take(limit as u64).read_to_end(&mut bytes)? == limit {
        return Err(refused(Refusal::TextTooLong));
    }
    String::from_utf8(bytes).map_err(|_| {
        Exit::Usage.because("the message is not UTF-8 text", "convert it, or pass the file with --attach")
    })
}

fn stdin_for(what: &str) -> io::Stdin {
    if io::stdin().is_terminal() {
        eprintln!("Type the {what}, and end it with Ctrl-D on a line of its own.");
    }
    io::stdin()
}

fn read_file(path: &Path) -> Result<AttachedFile> {
    let cannot_attach = |error| {
        Exit::Usage.because(format!("cannot attach {}: {error}", path.display()), "name a readable file")
    };
    let (name, source): (&str, Box<dyn Read>) = if path == Path::new(STDIN) {
        ("stdin", Box::new(stdin_for("attachment")))
    } else {
        let name = text_of(path.file_name().map_or(path, Path::new))?;
        (name, Box::new(std::fs::File::open(path).map_err(cannot_attach)?))
    };
    let mut bytes = Vec::new();
    source.take(MAX_ATTACHMENT_BYTES + 1).read_to_end(&mut bytes).map_err(cannot_attach)?;
    if bytes.len() as u64 > MAX_ATTACHMENT_BYTES {
        return Err(refused(Refusal::AttachmentTooLarge(name.into())));
    }
    Ok(AttachedFile { name: name.into(), bytes })
}

/// It takes nothing from stdin, since a shell loop around this command may be reading the same input.
fn warn_of_unread_input() {
    let has_warned = || {
        let is_waiting = rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0);
        if is_waiting {
            eprintln!(
                "The piped input is not sent, since the prompt is an argument. Add `--attach -` to send it, \
                 or `</dev/null` if it is not meant for abide."
            );
        }
        is_waiting
    };
    if io::stdin().is_terminal() || has_warned() {
        return;
    }
    // The program that writes to the pipe may be slow to start.
    std::thread::spawn(move || {
        let stdin = io::stdin();
        while rustix::event::poll(&mut [PollFd::new(&stdin, PollFlags::IN)], None)
            == Err(rustix::io::Errno::INTR)
        {}
        has_warned();
    });
}

fn refused(refusal: Refusal) -> Failure {
    Problem::from(refusal).into()
}

pub fn text_of(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Exit::Usage.because(format!("the name of {} is not valid UTF-8", path.display()), "rename it")
    })
}
