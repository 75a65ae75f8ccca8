//! The keeper's loop: one thread that waits on the agent's pipes, the host's socket and a few timers.

mod output;
mod survey;
mod timers;

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM};

use self::output::Output;
use self::survey::Survey;
use self::timers::{Timer, Timers};
use crate::agent::Agent;
use crate::link::{Link, Received};
use crate::log::Log;
use crate::protocol::{Cause, Hello, Launch, Note, Order, VERSION};
use crate::{KeeperDir, frame};
use abide_sys::{self as sys, Signal};

/// Past this much input that the agent has not read, the host is not read either.
const MAX_UNREAD_BYTES: usize = 64 << 20;

/// In a burst, lines gather in the pipe for this long, so that many share one write and one commit.
/// A line that comes alone does not wait.
const GATHER_MS: u64 = 2;
const BURST_GAP: Duration = Duration::from_millis(1);

/// Runs a keeper that [`KeeperDir::start`] started, until its agent is gone and a host has its log.
pub fn run(keeper_dir: &KeeperDir) -> io::Result<()> {
    let listener = UnixListener::from(io::stdout().as_fd().try_clone_to_owned()?);
    listener.set_nonblocking(true)?;
    let signals = Signals::register()?;
    let launch: Launch = serde_json::from_reader(io::stdin().lock())?;
    let mut log = Log::create(keeper_dir.dir())?;
    match Agent::spawn(&launch) {
        Ok(agent) => Keeper::new(keeper_dir, launch, agent, log)?.run(&listener, &signals),
        Err(error) => {
            let failed = Note::Failed { error: error.to_string() };
            frame::put_json(&mut log.unwritten, frame::NOTE, sys::now_ms(), &failed);
            log.write()
        }
    }
}

struct Signals {
    child: UnixStream,
    exit: UnixStream,
}

impl Signals {
    fn register() -> io::Result<Self> {
        let pipe = |signals: &[i32]| {
            let (read, write) = UnixStream::pair()?;
            for &signal in signals {
                signal_hook::low_level::pipe::register(signal, write.try_clone()?)?;
            }
            io::Result::Ok(read)
        };
        Ok(Self { child: pipe(&[SIGCHLD])?, exit: pipe(&[SIGTERM, SIGINT, SIGHUP])? })
    }
}

#[derive(Clone, Copy)]
enum Source {
    Stdin,
    Stdout,
    Stderr,
    Host,
    HostWritable,
    Listener,
    Child,
    Exit,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Working,
    Ending,
    /// The process that was started has exited, and the rest of its group is being ended.
    Reaping {
        status: ExitStatus,
        at_ms: i64,
    },
    Gone,
}

struct Keeper<'a> {
    keeper_dir: &'a KeeperDir,
    launch: Launch,
    agent: Agent,
    life: Life,
    output: Output,
    log: Log,
    link: Link,
    timers: Timers,
    survey: Survey,
    accepted: u64,
    busy: bool,
    /// Whether a host that goes away was expected to.
    parted: bool,
    /// Whether to exit as soon as the agent's exit is logged.
    leaving: bool,
    revivals: u32,
    reviver: Option<Child>,
    asleep: Duration,
    last_read: Instant,
}

impl<'a> Keeper<'a> {
    fn new(keeper_dir: &'a KeeperDir, launch: Launch, agent: Agent, log: Log) -> io::Result<Self> {
        let mut keeper = Self {
            output: Output::new(&launch.secrets, &keeper_dir.stderr_file())?,
            keeper_dir,
            launch,
            agent,
            life: Life::Working,
            log,
            link: Link::default(),
            timers: Timers::default(),
            survey: Survey::new(keeper_dir.commands_file()),
            accepted: 0,
            busy: true,
            parted: false,
            leaving: false,
            revivals: 0,
            reviver: None,
            asleep: sys::time_asleep(),
            last_read: Instant::now(),
        };
        let pid = keeper.agent.pid();
        let birth = sys::process(pid).map(|process| process.birth).unwrap_or_default();
        keeper.note(&Note::Started { pid, birth });
        Ok(keeper)
    }

    fn run(mut self, listener: &UnixListener, signals: &Signals) -> io::Result<()> {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let logged = self.log.write().is_ok();
            if !logged {
                self.end(Cause::LogFailed);
            }
            self.link.offer(&self.log, &mut buffer);
            if self.life == Life::Gone && self.leaving {
                return if self.log.at_risk() { self.log.sync() } else { Ok(()) };
            }
            self.set_timers(logged);
            let ready = self.wait(listener, signals, logged)?;
            self.note_sleep();
            for source in ready {
                match source {
                    Source::Stdin => self.agent.write(),
                    Source::Stdout => self.read_stdout(&mut buffer),
                    Source::Stderr => drop(self.output.read_stderr(&mut self.agent, &mut buffer)),
                    Source::Host => self.link.receive(&mut buffer).into_iter().for_each(|r| self.obey(r)),
                    Source::HostWritable => {}
                    Source::Listener => self.accept(listener),
                    Source::Child => {
                        let _ = (&signals.child).read(&mut buffer);
                        self.reviver.take_if(|child| !matches!(child.try_wait(), Ok(None)));
                        self.reap(&mut buffer);
                    }
                    Source::Exit => {
                        let _ = (&signals.exit).read(&mut buffer);
                        self.leave(Cause::Signal);
                    }
                }
            }
            while let Some(timer) = self.timers.take_due() {
                self.ring(timer, &mut buffer);
            }
        }
    }

    fn wait(&self, listener: &UnixListener, signals: &Signals, logged: bool) -> io::Result<Vec<Source>> {
        fn fd(of: &Option<impl AsFd>, wanted: bool) -> Option<BorrowedFd<'_>> {
            of.as_ref().filter(|_| wanted).map(AsFd::as_fd)
        }
        let (agent, host) = (&self.agent, &self.link.stream);
        let watched = [
            (Source::Exit, PollFlags::IN, Some(signals.exit.as_fd())),
            (Source::Stdin, PollFlags::OUT, fd(&agent.stdin, !agent.unread.is_empty())),
            (
                Source::Stdout,
                PollFlags::IN,
                fd(&agent.stdout, logged && !self.timers.is_running(Timer::Gather)),
            ),
            (Source::Stderr, PollFlags::IN, fd(&agent.stderr, true)),
            (Source::Host, PollFlags::IN, fd(host, agent.unread.len() < MAX_UNREAD_BYTES)),
            (Source::HostWritable, PollFlags::OUT, fd(host, self.link.is_behind(&self.log))),
            (Source::Listener, PollFlags::IN, Some(listener.as_fd())),
            (Source::Child, PollFlags::IN, Some(signals.child.as_fd())),
        ];
        let (sources, mut fds): (Vec<_>, Vec<_>) = watched
            .into_iter()
            .filter_map(|(source, flags, fd)| Some((source, PollFd::from_borrowed_fd(fd?, flags))))
            .unzip();
        let timeout = self.timers.until_next().and_then(|wait| wait.try_into().ok());
        match poll(&mut fds, timeout.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(sources.into_iter().zip(fds).filter(|(_, fd)| !fd.revents().is_empty()).map(|(s, _)| s).collect())
    }

    fn read_stdout(&mut self, buffer: &mut [u8]) {
        let bytes = self.output.read_stdout(&mut self.agent, buffer, &mut self.log);
        self.stir();
        // With no host to say so, output is the only sign that the agent took up work.
        self.busy |= bytes > 0 && self.link.stream.is_none();
        let is_soon = std::mem::replace(&mut self.last_read, Instant::now()).elapsed() < BURST_GAP;
        let is_burst = is_soon || memchr::memchr_iter(b'\n', &buffer[..bytes]).nth(1).is_some();
        self.timers.keep(Timer::Gather, is_burst && bytes < buffer.len() / 2, GATHER_MS);
    }

    fn stir(&mut self) {
        if self.survey.stir() {
            self.timers.keep(Timer::Survey, false, 0);
        }
    }

    fn set_timers(&mut self, logged: bool) {
        let (patience, alone) = (self.launch.patience, self.link.stream.is_none());
        let revive_ms = patience.revive_ms << self.revivals.min(5);
        self.timers.keep(Timer::Heartbeat, self.busy && self.life == Life::Working, patience.heartbeat_ms);
        let survey_ms = self.survey.next_in_ms.filter(|_| self.life == Life::Working);
        self.timers.keep(Timer::Survey, survey_ms.is_some(), survey_ms.unwrap_or_default());
        self.timers.keep(Timer::Revive, alone && self.busy && !self.parted && !self.leaving, revive_ms);
        self.timers.keep(Timer::Abandon, alone && !self.leaving, patience.abandon_ms);
        self.timers.keep(Timer::Sync, alone && self.log.at_risk(), 1000);
        self.timers.keep(Timer::RetryLog, !logged, 1000);
        self.timers.keep(Timer::Reap, matches!(self.life, Life::Reaping { .. }), 10);
        self.timers.keep(Timer::Kill, !matches!(self.life, Life::Working | Life::Gone), patience.kill_ms);
    }

    fn ring(&mut self, timer: Timer, buffer: &mut [u8]) {
        match timer {
            Timer::Heartbeat if self.life == Life::Working => self.note(&Note::Heartbeat),
            Timer::Kill if self.life != Life::Gone => self.agent.signal(Signal::KILL),
            // A host would bring back a home that its owner has removed.
            Timer::Revive if !self.keeper_dir.dir().exists() => self.leave(Cause::Abandoned),
            Timer::Revive => self.revive(),
            Timer::Abandon => self.leave(Cause::Abandoned),
            Timer::Survey => self.survey.look(self.agent.pid()),
            Timer::Sync => drop(self.log.sync()),
            Timer::Reap => self.reap(buffer),
            Timer::Gather | Timer::Heartbeat | Timer::Kill | Timer::RetryLog => {}
        }
    }

    /// There is one host per home, so a new connection replaces the old.
    fn accept(&mut self, listener: &UnixListener) {
        let memo = self.launch.memo.clone();
        let hello = Hello { version: VERSION, start: self.log.start(), end: self.log.end(), memo };
        if let Ok(link) = listener.accept().and_then(|(stream, _)| Link::open(stream, &hello)) {
            (self.link, self.parted, self.revivals) = (link, false, 0);
        }
    }

    fn obey(&mut self, received: Received) {
        match received {
            Received::Input { number, line } if number > self.accepted && self.life == Life::Working => {
                (self.accepted, self.busy) = (number, true);
                self.note(&Note::Accepted { number });
                self.agent.unread.extend(line.into_iter().chain([b'\n']));
                self.agent.write();
                self.stir();
            }
            Received::Order(Order::Follow { from }) => self.link.sent = Some(from.max(self.log.start())),
            Received::Order(Order::Release { position }) => {
                self.log.release(position);
                self.leaving |=
                    self.life == Life::Gone && self.log.unwritten.is_empty() && position >= self.log.end();
            }
            Received::Order(Order::Busy { busy }) => self.busy = busy,
            Received::Order(Order::End { cause }) => self.end(cause),
            Received::Order(Order::Goodbye) => self.parted = true,
            Received::Input { .. } | Received::Order(Order::Unknown) => {}
        }
    }

    fn end(&mut self, cause: Cause) {
        if self.life == Life::Working {
            self.life = Life::Ending;
            self.note(&Note::Ending { cause });
            // Logged first, so that the agent's dying words can be told from its verdicts.
            let _ = self.log.write();
            self.survey.look(self.agent.pid());
            self.agent.end(self.launch.end_by, self.busy);
        }
    }

    fn leave(&mut self, cause: Cause) {
        self.leaving = true;
        self.end(cause);
    }

    /// An agent is its whole process group: a launcher can die and leave the real program working.
    fn reap(&mut self, buffer: &mut [u8]) {
        if let (Life::Working | Life::Ending, Some(status)) = (self.life, self.agent.status()) {
            self.life = Life::Reaping { status, at_ms: sys::now_ms() };
            self.agent.end(self.launch.end_by, self.busy);
            self.agent.stdin = None;
            self.agent.signal(Signal::TERM);
        }
        if let Life::Reaping { status, at_ms } = self.life
            && !sys::group_is_alive(self.agent.pid())
        {
            self.life = Life::Gone;
            let stderr = self.output.finish(&mut self.agent, buffer, &mut self.log);
            let exited = Note::Exited { code: status.code(), signal: status.signal(), stderr };
            frame::put_json(&mut self.log.unwritten, frame::NOTE, at_ms, &exited);
        }
    }

    fn revive(&mut self) {
        if let (None, [program, args @ ..]) = (&self.reviver, self.launch.revive.as_slice()) {
            self.revivals += 1;
            let mut command = Command::new(program);
            command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            self.reviver = command.spawn().ok();
        }
    }

    fn note_sleep(&mut self) {
        let asleep = sys::time_asleep();
        let slept = asleep.saturating_sub(self.asleep);
        if slept >= Duration::from_secs(1) && self.life != Life::Gone {
            self.asleep = asleep;
            self.note(&Note::Slept { ms: slept.as_millis() as u64 });
        }
    }

    fn note(&mut self, note: &Note) {
        frame::put_json(&mut self.log.unwritten, frame::NOTE, sys::now_ms(), note);
    }
}
