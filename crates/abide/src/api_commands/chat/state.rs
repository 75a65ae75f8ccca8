//! All that a chat knows, and how the host's news changes it.

use std::collections::VecDeque;
use std::path::Path;

use abide_api::client::{ApiCall, thread_path};
use abide_api::{Accepted, AgentInfo, Catalog, NewRewind, NewThread, RewindPreview};
use abide_core::model::{Id, MAX_ATTACHMENTS, Mode};
use abide_core::view::{Change, Page, ThreadState, ThreadView};
use abide_core::{Problem, Refusal};

use super::composer::Composer;
use super::lookups::{Found, FoundFiles, Lookup};
use super::tasks::{Draft, Outcome, Task};
use crate::api_commands::input::{AttachedFile, names_stdin, read_file};
use crate::api_commands::rewind::describe;
use crate::client::subscription::{ThreadEvent, release_call};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::format::home_relative;
use crate::terminal::menu::Menu;
use crate::terminal::pane::ThreadPane;
use crate::terminal::render::Renderer;
use crate::terminal::style::{BOLD, DIM, paint};
use crate::terminal::text::clean;

/// How many of its earlier responses a thread is opened with.
const RESPONSES_SHOWN: usize = 10;

pub struct Chat {
    /// The id of the thread that is open. It is `None` until a first message has made one.
    pub thread: Option<String>,
    /// It is `None` until that thread is loaded.
    pub page: Option<Page>,
    /// What a first message would start.
    pub new_thread: NewThread,
    /// Whether the user has agreed beforehand to send the project's files to another machine.
    has_agreed: bool,
    opening: Opening,
    pub pane: ThreadPane,
    pub host: HostPresence,

    pub composer: Composer,
    /// The files that go with the next message.
    pub files: Vec<AttachedFile>,
    pub offers: Offers,
    pub question: Option<Question>,
    pub leaving: Leaving,
    pub has_focus: bool,

    /// The tasks that have not begun, oldest first.
    pub tasks: VecDeque<Task>,
    pub is_task_under_way: bool,
    pub lookups: Vec<Lookup>,
    pub needs_new_feed: bool,
    pub rings_bell: bool,
}

/// What is printed of a thread once it is loaded.
#[derive(Clone, Copy)]
enum Opening {
    /// This chat has just started it, so all of it is followed as it happens.
    FromItsStart,
    /// Its header, and this many of its earlier responses.
    WithEarlier(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum HostPresence {
    Here,
    Away,
    Stopped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaving {
    No,
    OnNextCtrlC,
    /// What the user has sent has to reach the host first.
    AfterTasks,
    AtOnce,
}

/// What completions are made from, and how they stand on the screen.
#[derive(Default)]
pub struct Offers {
    pub agents: Vec<AgentInfo>,
    /// The open thread's own, which is newer than the one in `agents`.
    pub catalog: Option<Catalog>,
    pub files: Option<FoundFiles>,
    pub is_finding_files: bool,
    /// The menu as it was last drawn. Keys act on this one, so that they take nothing that the user has not seen.
    pub menu: Option<Menu>,
    /// It is set by Esc, until the text changes.
    pub is_dismissed: bool,
    /// It is set by Shift-Tab. The menu then lists the modes, whatever the text is.
    pub is_choosing_mode: bool,
}

/// A task that waits for the user's yes.
pub struct Question {
    pub text: String,
    /// As much of "yes" or "no" as the user has typed.
    pub reply: String,
    pub task: Task,
}

/// The settings of the open thread, or those that a new one would get.
#[derive(Default)]
pub struct CurrentSettings<'a> {
    pub agent: Option<&'a str>,
    pub mode: Option<&'a Mode>,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
}

impl Chat {
    pub fn new(new_thread: NewThread, has_agreed: bool) -> Self {
        Self {
            thread: None,
            page: None,
            lookups: vec![Lookup::Agents { dir: new_thread.dir.clone() }],
            new_thread,
            has_agreed,
            opening: Opening::FromItsStart,
            pane: ThreadPane::new(),
            host: HostPresence::Here,
            composer: Composer::default(),
            files: Vec::new(),
            offers: Offers::default(),
            question: None,
            leaving: Leaving::No,
            has_focus: true,
            tasks: VecDeque::new(),
            is_task_under_way: false,
            needs_new_feed: false,
            rings_bell: false,
        }
    }

    pub fn open(&mut self, thread: String) {
        self.switch_to(Some(thread), Opening::WithEarlier(RESPONSES_SHOWN));
    }

    pub fn begin_new_thread(&mut self) {
        self.switch_to(None, Opening::FromItsStart);
        let place = if self.new_thread.worktree { "a worktree of " } else { "" };
        let dir = home_relative(self.new_thread.dir.trim_end_matches("/."));
        self.pane
            .transcript
            .add_lines(vec![paint(BOLD, "A new thread") + &paint(DIM, &format!(" in {place}{dir}"))]);
    }

    pub fn summary(&self) -> Option<&ThreadView> {
        self.page.as_ref().map(|page| &page.thread)
    }

    pub fn agent(&self) -> Option<&AgentInfo> {
        let chosen = self.summary().map(|thread| &thread.agent).or(self.new_thread.agent.as_ref());
        self.offers.agents.iter().find(|agent| chosen.map_or(agent.default, |name| agent.name == *name))
    }

    pub fn settings(&self) -> CurrentSettings<'_> {
        if let Some(thread) = self.summary() {
            return CurrentSettings {
                agent: Some(&thread.agent),
                mode: thread.mode.as_ref(),
                model: thread.model.as_deref(),
                effort: thread.effort.as_deref(),
            };
        }
        let chosen = &self.new_thread;
        let agent = self.agent();
        CurrentSettings {
            agent: chosen.agent.as_deref().or(agent.map(|agent| agent.name.as_str())),
            mode: chosen.mode.as_ref().or(agent.and_then(|agent| agent.default_mode.as_ref())),
            model: chosen.model.as_deref().or(agent.and_then(|agent| agent.default_model.as_deref())),
            effort: chosen.effort.as_deref(),
        }
    }

    pub fn attach(&mut self, path: &Path) -> Result<()> {
        if names_stdin(path) {
            return Err(Exit::Usage.because("a chat reads its keys from stdin", "name a file"));
        }
        if self.files.len() == MAX_ATTACHMENTS {
            return Err(Problem::from(Refusal::TooManyAttachments).into());
        }
        self.files.push(read_file(path)?);
        Ok(())
    }

    pub fn submit(&mut self, call: ApiCall) {
        self.tasks.push_back(Task::Submit(call));
    }

    pub fn ask(&mut self, text: &str, task: Task) {
        self.question = Some(Question { text: text.into(), reply: String::new(), task });
    }

    pub fn answer_question(&mut self, is_yes: bool) {
        let Some(Question { task, .. }) = self.question.take() else { return };
        match task {
            task if is_yes => self.tasks.push_front(task),
            Task::Unaddressed(draft) => self.put_back(draft),
            _ => self.pane.transcript.add_note("Nothing was changed."),
        }
    }

    pub fn warn(&mut self, failure: &Failure) {
        self.pane.warn(&failure.with_hint());
    }

    /// Returns `None` while an earlier task is under way, or waits for the user's yes.
    pub fn begin_next_task(&mut self) -> Option<Task> {
        if self.is_task_under_way || self.question.is_some() {
            return None;
        }
        let task = self.tasks.pop_front()?;
        self.is_task_under_way = true;
        let Task::Unaddressed(draft) = task else { return Some(task) };
        Some(match self.thread.clone() {
            Some(thread) => Task::Send { thread, draft },
            None => Task::Start { thread: self.new_thread.clone().into(), draft },
        })
    }

    pub fn take_outcome(&mut self, outcome: Outcome) {
        self.is_task_under_way = false;
        match outcome {
            Outcome::Stored(accepted) => self.add_notes(&accepted),
            Outcome::Started(accepted) => {
                self.add_notes(&accepted);
                self.switch_to(Some(accepted.id), Opening::FromItsStart);
            }
            Outcome::Forked(accepted) => {
                self.add_notes(&accepted);
                self.switch_to(Some(accepted.id), Opening::WithEarlier(1));
            }
            Outcome::Previewed { rewind, preview } => self.offer_rewind(rewind, *preview),
            Outcome::Rewound { accepted, prompt } => {
                self.add_notes(&accepted);
                if let Some(prompt) = prompt {
                    self.composer.put_back(&prompt);
                }
            }
            Outcome::Unqueued { text } => self.composer.put_back(&text),
            Outcome::Unconfirmed { question, mut draft } => {
                self.pane.transcript.add_warning(&question);
                draft.confirmed = Some(question);
                self.ask("Go ahead?", Task::Unaddressed(draft));
                if self.has_agreed {
                    self.answer_question(true);
                }
            }
            Outcome::NotSent { failure, draft } => {
                self.warn(&failure);
                self.put_back(draft);
            }
            Outcome::Failed(failure) => self.warn(&failure),
        }
    }

    pub fn take_found(&mut self, found: Found) {
        match found {
            Found::Agents(agents) => self.offers.agents = agents,
            Found::Catalog(catalog) => self.offers.catalog = catalog,
            Found::Files(files) => {
                self.offers.is_finding_files = false;
                self.offers.files = Some(files);
            }
        }
    }

    pub fn take_event(&mut self, event: ThreadEvent) {
        let was_unread = self.summary().is_some_and(|thread| thread.unread);
        match event {
            ThreadEvent::Loaded(page) => {
                self.note_host_is_back();
                self.load(*page);
            }
            ThreadEvent::Changed(changes) => {
                self.note_host_is_back();
                self.apply(changes);
            }
            ThreadEvent::HostAway => {
                self.host = HostPresence::Away;
                self.pane.is_host_away = true;
            }
            ThreadEvent::HostStopped => self.host = HostPresence::Stopped,
        }
        if !was_unread {
            self.mark_as_seen();
        }
    }

    pub fn mark_as_seen(&mut self) {
        if self.has_focus
            && self.host == HostPresence::Here
            && let Some(thread) = self.summary()
            && thread.unread
        {
            self.submit(ApiCall::post(thread_path(&thread.id, "/seen"), &()));
        }
    }

    /// What is left to print as the chat ends. No text that the user has written goes with the screen.
    pub fn last_lines(&mut self) -> Vec<String> {
        self.finish_transcript();
        self.answer_question(false);
        self.put_back_waiting_messages();
        let unsent = self.composer.take();
        if !unsent.trim().is_empty() {
            self.pane.transcript.add_lines(vec![paint(DIM, "Not sent:")]);
            self.pane.transcript.add_lines(clean(&unsent).lines().map(String::from).collect());
        }
        self.pane.transcript.take_lines()
    }

    fn switch_to(&mut self, thread: Option<String>, opening: Opening) {
        self.finish_transcript();
        self.pane.begin_another_thread();
        self.page = None;
        self.thread = thread;
        self.opening = opening;
        self.host = HostPresence::Here;
        self.offers.catalog = None;
        self.offers.files = None;
        self.needs_new_feed = true;
    }

    fn finish_transcript(&mut self) {
        if let Some(page) = &self.page {
            self.pane.transcript.finish(page);
        }
    }

    fn load(&mut self, page: Page) {
        if self.page.is_none()
            && let Opening::WithEarlier(shown) = self.opening
        {
            self.pane.transcript.add_lines(Renderer::abridged().header(&page.thread));
            self.pane.transcript.add_earlier_responses(&page, shown);
            if self.composer.has_no_history() {
                for prompt in page.responses.iter().filter_map(|response| response.prompt.as_ref()) {
                    self.composer.remember(prompt);
                }
            }
        }
        self.pane.note_page(&page);
        self.page = Some(page);
    }

    fn apply(&mut self, changes: Vec<Change>) {
        let Some(page) = &mut self.page else { return };
        let rewound_before = page.thread.rewound.clone();
        let alert_before = alert_of(&page.thread);
        self.pane.note_changes(&changes);
        for change in changes {
            page.apply(change);
        }

        let alert = alert_of(&page.thread);
        if alert.is_some() && alert != alert_before && !self.has_focus {
            self.rings_bell = true;
        }
        // What is printed cannot be taken back, so the thread is shown anew, as it now ends.
        if page.thread.rewound != rewound_before {
            let news = match page.thread.last_rewind {
                Some(_) => "──── Rewound; /undo takes that back ────",
                None => "──── The rewind is undone ────",
            };
            self.switch_to(self.thread.clone(), Opening::WithEarlier(1));
            self.pane.transcript.add_lines(vec![paint(BOLD, news)]);
        }
    }

    /// A host that this chat has started holds the work of a dead agent, though the user was watching it go on.
    fn note_host_is_back(&mut self) {
        if self.host == HostPresence::Away
            && let Some(thread) = self.summary()
            && thread.state == ThreadState::Working
        {
            self.submit(release_call(&thread.id));
        }
        self.host = HostPresence::Here;
    }

    fn add_notes(&mut self, accepted: &Accepted) {
        for note in &accepted.notes {
            self.pane.transcript.add_note(note);
        }
    }

    fn offer_rewind(&mut self, mut rewind: NewRewind, preview: RewindPreview) {
        self.pane.transcript.add_lines(describe(&preview, rewind.undo));
        if let Some(refusal) = preview.refusal {
            return self.warn(&refusal.into());
        }
        let Some(thread) = &self.thread else { return };
        rewind.shown = Some(preview.version);
        let call = ApiCall::post(thread_path(thread, "/rewind"), &rewind);
        if rewind.undo {
            self.ask("Undo the rewind?", Task::Rewind { call, prompt: None });
        } else {
            self.ask("Rewind?", Task::Rewind { call, prompt: preview.prompt });
        }
    }

    /// The messages behind one that was not sent come back too, since they may make no sense without it.
    fn put_back(&mut self, draft: Draft) {
        self.tasks.push_front(Task::Unaddressed(draft));
        self.put_back_waiting_messages();
        if self.leaving == Leaving::AfterTasks {
            self.leaving = Leaving::No;
        }
    }

    fn put_back_waiting_messages(&mut self) {
        for task in std::mem::take(&mut self.tasks).into_iter().rev() {
            match task {
                Task::Unaddressed(draft) => {
                    self.composer.put_back(&draft.text);
                    self.files.extend(draft.files);
                }
                other => self.tasks.push_front(other),
            }
        }
    }
}

fn alert_of(thread: &ThreadView) -> Option<Id> {
    thread.alert.as_ref().map(|alert| alert.id)
}
