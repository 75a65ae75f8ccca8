//! What the keys mean while a thread is followed: answering a request, or choosing how to leave.
//!
//! A request can appear while the user types. So no letter answers one, and neither does Enter alone: an answer
//! begins with the down arrow, which prose does not have, and any other key drops the selection.

use std::collections::BTreeSet;
use std::time::Instant;

use abide_core::model::{Answer, Question, RequestKind, Scope};
use abide_core::view::RequestView;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::input::TIME_TO_SEE;
use super::style::{BOLD, CYAN, DIM, paint};
use super::text::{clean, columns, fit, wrap};

/// What the user has decided to do.
#[derive(Debug, PartialEq)]
pub enum Intent {
    Answer { request: String, answer: Answer },
    Stop,
    Detach,
}

#[derive(Default)]
pub struct Dialog {
    form: Option<AnswerForm>,
    /// It is set by Ctrl-C. The next key then chooses between stopping and detaching.
    is_leaving: bool,
}

/// A request on the screen, and how far the user has come in answering it.
struct AnswerForm {
    request: RequestView,
    shown_at: Instant,
    /// The index of the menu entry that Enter would take.
    selected: Option<usize>,
    /// The indices of the choices that are ticked, where the current question takes several.
    ticked: BTreeSet<usize>,
    /// The line being typed: a reply to a question, or the reason for a denial.
    typed: Option<String>,
    /// The replies to the questions before the current one.
    replies: Vec<String>,
}

/// One line of the menu under a request.
struct MenuEntry {
    label: String,
    action: MenuAction,
}

enum MenuAction {
    Answer(Answer),
    /// Gives this text as the reply to the current question.
    Reply(String),
    StartTyping,
}

impl Dialog {
    /// The request that the user is being asked about.
    pub fn request(&self) -> Option<&RequestView> {
        self.form.as_ref().map(|form| &form.request)
    }

    pub fn ask(&mut self, request: RequestView, now: Instant) {
        self.form = Some(AnswerForm {
            request,
            shown_at: now,
            selected: None,
            ticked: BTreeSet::new(),
            typed: None,
            replies: Vec::new(),
        });
    }

    pub fn withdraw_request(&mut self) {
        self.form = None;
    }

    /// Whether the user has begun an answer, so that the next key is meant for it.
    pub fn is_being_answered(&self) -> bool {
        self.is_taking_text() || self.form.as_ref().is_some_and(|form| form.selected.is_some())
    }

    pub fn is_taking_text(&self) -> bool {
        self.form.as_ref().is_some_and(|form| form.typed.is_some())
    }

    /// Whether Space would tick a choice, and so is no part of a message.
    pub fn takes_space(&self) -> bool {
        self.form.as_ref().is_some_and(|form| form.selected.is_some() && form.takes_several())
    }

    /// Drops the selection, and returns the reply that was being typed.
    pub fn cancel_answer(&mut self) -> Option<String> {
        let form = self.form.as_mut()?;
        form.selected = None;
        form.typed.take()
    }

    /// Pasted text can be a part of a reply, and never chooses anything.
    pub fn paste(&mut self, text: &str) {
        self.is_leaving = false;
        let Some(form) = &mut self.form else { return };
        form.selected = None;
        if let Some(typed) = &mut form.typed {
            typed.push_str(&clean(text));
        }
    }

    /// Returns `None` after a key that decides nothing.
    pub fn press(&mut self, key: KeyEvent, now: Instant) -> Option<Intent> {
        if key.modifiers.contains(KeyModifiers::CONTROL) && key.code == KeyCode::Char('c') {
            if self.is_leaving {
                return Some(Intent::Detach);
            }
            self.is_leaving = true;
            return None;
        }
        if self.is_leaving {
            self.is_leaving = false;
            return match key.code {
                KeyCode::Char('s') => Some(Intent::Stop),
                KeyCode::Char('d') => Some(Intent::Detach),
                _ => None,
            };
        }

        let form = self.form.as_mut()?;
        let answer = match form.typed {
            Some(_) => form.press_while_typing(key)?,
            None => form.press_in_menu(key.code, now)?,
        };
        let request = form.request.id.clone();
        self.form = None;
        Some(Intent::Answer { request, answer })
    }

    /// There are no lines when there is nothing to choose. `first_key` names the key that begins an answer.
    pub fn lines(&self, width: usize, height: usize, first_key: &str) -> Vec<String> {
        if self.is_leaving {
            return leaving_lines(width);
        }
        match &self.form {
            Some(form) => form.lines(width, height, first_key),
            None => Vec::new(),
        }
    }
}

fn leaving_lines(width: usize) -> Vec<String> {
    let option = |key: &str, text: &str| {
        let text = fit(text, width.saturating_sub(columns(key) + 3));
        format!("  {} {text}", paint(CYAN.bold(), key))
    };
    vec![
        paint(BOLD, &fit("Stop the work, or leave it running?", width)),
        option("s", "stop it"),
        option("d", "detach, and leave it running"),
        paint(DIM, &fit("  any other key keeps watching", width)),
    ]
}

impl MenuEntry {
    fn new(label: &str, action: MenuAction) -> Self {
        Self { label: label.into(), action }
    }

    fn allow(label: &str, scope: Scope) -> Self {
        Self::new(label, MenuAction::Answer(Answer::Allow { scope }))
    }

    fn deny(label: &str) -> Self {
        Self::new(label, MenuAction::Answer(Answer::Deny { reason: None }))
    }
}

fn question_menu(question: &Question, ticked: &BTreeSet<usize>) -> Vec<MenuEntry> {
    let mut menu = Vec::new();
    for (index, choice) in question.choices.iter().enumerate() {
        let tick_box = match question.multiple {
            true if ticked.contains(&index) => "[x] ",
            true => "[ ] ",
            false => "",
        };
        let label = format!("{tick_box}{}", choice.label);
        menu.push(MenuEntry::new(&label, MenuAction::Reply(choice.label.clone())));
    }
    menu.push(MenuEntry::new("your own words", MenuAction::StartTyping));
    menu.push(MenuEntry::deny("decline"));
    menu
}

fn approval_menu(request: &RequestView) -> Vec<MenuEntry> {
    let is_plan = request.kind == RequestKind::Plan;
    let once_label = if is_plan { "go ahead" } else { "allow once" };
    let mut menu = vec![MenuEntry::allow(once_label, Scope::Once)];
    for offer in &request.offers {
        let label = match offer.scope {
            Scope::Project => format!("always allow in this project: {}", offer.covers),
            _ if is_plan => format!("go ahead, and allow {}", offer.covers),
            _ => format!("allow for this thread: {}", offer.covers),
        };
        menu.push(MenuEntry::allow(&label, offer.scope));
    }
    menu.push(MenuEntry::deny("deny"));
    menu.push(MenuEntry::new("deny, with a reason", MenuAction::StartTyping));
    menu
}

impl AnswerForm {
    fn current_question(&self) -> Option<&Question> {
        self.request.questions.get(self.replies.len())
    }

    fn takes_several(&self) -> bool {
        self.current_question().is_some_and(|question| question.multiple)
    }

    /// The entries after the choices cannot be ticked.
    fn toggle_tick(&mut self, index: usize) {
        let is_choice = self.current_question().is_some_and(|question| index < question.choices.len());
        if self.ticked.contains(&index) {
            self.ticked.remove(&index);
        } else if is_choice {
            self.ticked.insert(index);
        }
    }

    fn ticked_labels(&self) -> Vec<String> {
        let Some(question) = self.current_question() else { return Vec::new() };
        self.ticked.iter().map(|index| question.choices[*index].label.clone()).collect()
    }

    fn menu(&self) -> Vec<MenuEntry> {
        if let Some(question) = self.current_question() {
            question_menu(question, &self.ticked)
        } else if self.request.kind == RequestKind::Trust {
            vec![MenuEntry::allow("trust this folder", Scope::Once), MenuEntry::deny("do not start")]
        } else {
            approval_menu(&self.request)
        }
    }

    /// Returns the answer, if the key completes one.
    fn press_in_menu(&mut self, key: KeyCode, now: Instant) -> Option<Answer> {
        let mut menu = self.menu();
        // Every key drops the selection, and only the arrows and a tick set it again.
        let selected = self.selected.take();
        match (key, selected) {
            (KeyCode::Down, None) if now >= self.shown_at + TIME_TO_SEE => self.selected = Some(0),
            (KeyCode::Down, Some(index)) => self.selected = Some((index + 1).min(menu.len() - 1)),
            (KeyCode::Up, Some(index)) => self.selected = Some(index.saturating_sub(1)),
            (KeyCode::Char(' '), Some(index)) if self.takes_several() => {
                self.toggle_tick(index);
                self.selected = Some(index);
            }
            (KeyCode::Enter, Some(index)) => match menu.swap_remove(index).action {
                MenuAction::Answer(answer) => return Some(answer),
                MenuAction::Reply(text) if self.ticked.is_empty() => return self.add_reply(text),
                MenuAction::Reply(_) => return self.add_reply(self.ticked_labels().join(", ")),
                MenuAction::StartTyping => self.typed = Some(String::new()),
            },
            _ => {}
        }
        None
    }

    /// Returns the answer, if the key completes one.
    fn press_while_typing(&mut self, key: KeyEvent) -> Option<Answer> {
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        let typed = self.typed.as_mut()?;
        match key.code {
            KeyCode::Esc => self.typed = None,
            KeyCode::Char('u') if is_control => typed.clear(),
            KeyCode::Char(letter) if !is_control => typed.push(letter),
            KeyCode::Backspace => {
                typed.pop();
            }
            KeyCode::Enter if !typed.trim().is_empty() => {
                let line = self.typed.take()?;
                return match self.current_question() {
                    Some(question) => {
                        let mut parts = self.ticked_labels();
                        parts.push(resolve_choices(question, &line));
                        self.add_reply(parts.join(", "))
                    }
                    None => Some(Answer::Deny { reason: Some(line) }),
                };
            }
            _ => {}
        }
        None
    }

    /// Returns the answer, if this was the last question.
    fn add_reply(&mut self, text: String) -> Option<Answer> {
        self.replies.push(text);
        self.ticked.clear();
        match self.current_question() {
            Some(_) => None,
            None => Some(Answer::Reply { texts: self.replies.clone() }),
        }
    }

    fn lines(&self, width: usize, height: usize, first_key: &str) -> Vec<String> {
        let mut lines = Vec::new();
        if self.request.questions.len() > 1
            && let Some(question) = self.current_question()
        {
            lines.push(fit(&question.text, width));
        }
        match &self.typed {
            Some(typed) => lines.extend(self.typing_lines(typed, width)),
            None => {
                let height_left = height.saturating_sub(lines.len());
                lines.extend(self.menu_lines(width, height_left, first_key));
            }
        }
        lines
    }

    fn typing_lines(&self, typed: &str, width: usize) -> Vec<String> {
        let hint = match self.current_question() {
            Some(question) if question.multiple => "Numbers with commas, or your own words. Esc goes back.",
            Some(_) => "Type your answer. Esc goes back.",
            None => "Tell the model why. Esc goes back.",
        };
        let mut lines = vec![paint(DIM, &fit(hint, width))];
        let input = format!("> {}▏", clean(typed));
        lines.extend(wrap(&input, width).into_iter().map(String::from));
        lines
    }

    /// On a short screen the menu scrolls, so that Enter never takes an entry that is out of sight.
    fn menu_lines(&self, width: usize, height: usize, first_key: &str) -> Vec<String> {
        // The last line is for the hint.
        let entries_shown = height.saturating_sub(1).max(1);
        let first_shown = (self.selected.unwrap_or(0) + 1).saturating_sub(entries_shown);
        let mut lines = Vec::new();
        for (index, entry) in self.menu().iter().enumerate().skip(first_shown).take(entries_shown) {
            let label = fit(&entry.label, width.saturating_sub(4));
            if self.selected == Some(index) {
                lines.push(paint(CYAN.bold(), &format!("  ❯ {label}")));
            } else {
                lines.push(format!("    {label}"));
            }
        }
        let key = if self.selected.is_some() { "↓" } else { first_key };
        let ticking = if self.takes_several() { " tick with Space," } else { "" };
        lines.push(paint(DIM, &fit(&format!("  Choose with {key},{ticking} then press Enter"), width)));
        lines
    }
}

/// If `reply` gives choices by their numbers, as in "1, 3", this returns their labels. Any other reply stays
/// as it is.
pub fn resolve_choices(question: &Question, reply: &str) -> String {
    let labels: Option<Vec<&str>> = reply.split(',').map(|number| choice_label(question, number)).collect();
    match labels {
        Some(labels) if labels.len() == 1 || question.multiple => labels.join(", "),
        _ => reply.trim().into(),
    }
}

/// Choices are numbered from 1.
fn choice_label<'a>(question: &'a Question, number: &str) -> Option<&'a str> {
    let number: usize = number.trim().parse().ok()?;
    let choice = question.choices.get(number.checked_sub(1)?)?;
    Some(&choice.label)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::{Value, json};

    use super::*;

    fn dialog_asking(kind: &str, questions: Value, at: Instant) -> Dialog {
        let request = json!({
            "id": "r", "kind": kind, "title": "", "detail": "", "questions": questions, "may_have_run": false,
            "offers": [{"scope": "project", "covers": "all"}],
        });
        let mut dialog = Dialog::default();
        dialog.ask(serde_json::from_value(request).unwrap(), at);
        dialog
    }

    fn press_all(dialog: &mut Dialog, keys: impl IntoIterator<Item = KeyCode>, at: Instant) -> Vec<Intent> {
        let mut intents = Vec::new();
        for key in keys {
            if let Some(intent) = dialog.press(key.into(), at) {
                intents.push(intent);
            }
        }
        intents
    }

    #[test]
    fn no_typing_answers_a_request_however_slow() {
        let shown_at = Instant::now();
        let later = shown_at + Duration::from_secs(60);
        let question = json!([{"text": "Which?", "choices": [], "multiple": false}]);
        for (kind, questions) in [("approval", json!([])), ("question", question)] {
            let mut dialog = dialog_asking(kind, questions, shown_at);
            let editing = [KeyCode::Backspace, KeyCode::Left, KeyCode::Up, KeyCode::Tab, KeyCode::Esc];
            let keys = (' '..='~').map(KeyCode::Char).chain(editing);
            let each_then_enter = keys.flat_map(|key| [key, KeyCode::Enter]);
            assert_eq!(press_all(&mut dialog, each_then_enter, later), []);

            let letter_after_arrow = [KeyCode::Down, KeyCode::Char('a'), KeyCode::Enter];
            assert_eq!(press_all(&mut dialog, letter_after_arrow, later), []);
        }
    }

    #[test]
    fn an_answer_has_to_begin_after_its_request_could_be_seen() {
        let shown_at = Instant::now();
        let mut dialog = dialog_asking("approval", json!([]), shown_at);
        let keys = [KeyCode::Down, KeyCode::Enter];
        assert_eq!(press_all(&mut dialog, keys, shown_at + Duration::from_millis(100)), []);
        let allowed = Intent::Answer { request: "r".into(), answer: Answer::Allow { scope: Scope::Once } };
        assert_eq!(press_all(&mut dialog, keys, shown_at + Duration::from_secs(1)), [allowed]);
    }

    #[test]
    fn space_ticks_choices_once_one_is_marked() {
        use KeyCode::{Down, Enter, Up};
        const SPACE: KeyCode = KeyCode::Char(' ');
        let shown_at = Instant::now();
        let later = shown_at + Duration::from_secs(1);
        let choices = ["a", "b", "c"].map(|label| json!({"label": label, "description": ""}));
        let question = json!({"text": "Which?", "choices": choices, "multiple": true});
        let mut dialog = dialog_asking("question", json!([question, question]), shown_at);

        press_all(&mut dialog, [SPACE, Down, SPACE, Down, SPACE, Down, SPACE, Up, SPACE], later);
        assert_eq!(clean(&dialog.lines(40, 9, "↓")[1..4].join("\n")), "    [x] a\n  ❯ [ ] b\n    [x] c");
        let answer = Answer::Reply { texts: vec!["a, c".into(), "b".into()] };
        let intents = press_all(&mut dialog, [Enter, Down, Down, Enter], later);
        assert_eq!(intents, [Intent::Answer { request: "r".into(), answer }]);
    }
}
