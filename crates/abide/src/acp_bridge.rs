//! `acp-bridge` runs an ACP agent, and passes its lines on unchanged in both directions. It is there only to
//! hold the adapter's deputy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use abide_agents::{AcpDeputy, BRIDGE_PASSWORD_VARIABLE};
use abide_sys::Signal;

use crate::bridging::{SharedDeputy, exit_code};

/// A longer line is passed on in pieces of this size, and the deputy does not see it.
const LONGEST_HELD_LINE_BYTES: u64 = 16 << 20;
/// The last lines get this long to pass after the agent's exit. Its stdout stays open if a child has it too.
const LAST_LINES_TIMEOUT: Duration = Duration::from_millis(500);

enum ToAgent {
    Line(Vec<u8>),
    CloseStdin,
}

/// Returns the agent's exit code, for the bridge to exit with.
pub fn run(program: &str, args: &[String]) -> io::Result<i32> {
    let mut command = Command::new(program);
    command.args(args).env_remove(BRIDGE_PASSWORD_VARIABLE).stdin(Stdio::piped()).stdout(Stdio::piped());
    abide_sys::die_with_parent(&mut command);
    let mut agent =
        command.spawn().map_err(|error| io::Error::other(format!("Cannot run {program}: {error}")))?;
    let agent_stdin = agent.stdin.take().expect("it is piped");
    let agent_stdout = agent.stdout.take().expect("it is piped");

    // Writing has a thread of its own, so that an agent which is not reading holds up neither its own output
    // nor the deputy's instructions.
    let (to_agent, lines_for_agent) = mpsc::channel();
    thread::spawn(move || write_to_agent(&lines_for_agent, agent_stdin));

    let deputy = SharedDeputy::new(AcpDeputy::default());
    thread::spawn({
        let deputy = deputy.clone();
        let to_agent = to_agent.clone();
        move || pass_input(&deputy, &to_agent)
    });
    let (end_of_output, output_ended) = mpsc::channel();
    thread::spawn(move || end_of_output.send(pass_output(agent_stdout, &deputy, &to_agent)));

    let status = agent.wait()?;
    let _ = output_ended.recv_timeout(LAST_LINES_TIMEOUT);
    // The bridge dies as the agent did, so that the thread names the signal.
    if let Some(signal) = status.signal().and_then(Signal::from_named_raw) {
        abide_sys::signal(std::process::id(), signal);
    }
    Ok(exit_code(status))
}

fn write_to_agent(lines: &Receiver<ToAgent>, mut stdin: ChildStdin) -> io::Result<()> {
    while let Ok(ToAgent::Line(mut line)) = lines.recv() {
        line.push(b'\n');
        stdin.write_all(&line)?;
    }
    Ok(())
}

/// Here and below, sending fails only once the agent has stopped reading, and its exit says the rest.
fn pass_input(deputy: &SharedDeputy, to_agent: &Sender<ToAgent>) {
    for line in io::stdin().lock().split(b'\n').map_while(Result::ok) {
        if !deputy.take_instructions(&line) {
            let _ = to_agent.send(ToAgent::Line(line));
        }
    }
    let _ = to_agent.send(ToAgent::CloseStdin);
}

fn pass_output(output: ChildStdout, deputy: &SharedDeputy, to_agent: &Sender<ToAgent>) -> io::Result<()> {
    let mut output = BufReader::new(output);
    loop {
        let piece = read_piece(&mut output)?;
        if piece.is_empty() {
            return Ok(());
        }
        if piece.ends_with(b"\n") {
            for answer in deputy.print(&piece)? {
                let _ = to_agent.send(ToAgent::Line(answer.into_bytes()));
            }
        } else {
            pass_in_pieces(piece, &mut output)?;
        }
    }
}

/// Passes on a line that is very long, or that the agent's death has cut off.
fn pass_in_pieces(mut piece: Vec<u8>, output: &mut impl BufRead) -> io::Result<()> {
    // The lock keeps the deputy's lines out of the middle of this one.
    let mut stdout = io::stdout().lock();
    loop {
        stdout.write_all(&piece)?;
        if piece.is_empty() || piece.ends_with(b"\n") {
            return stdout.flush();
        }
        piece = read_piece(output)?;
    }
}

fn read_piece(output: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    output.take(LONGEST_HELD_LINE_BYTES).read_until(b'\n', &mut piece)?;
    Ok(piece)
}
