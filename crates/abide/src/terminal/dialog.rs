//! What the keys mean while a thread is followed: answering a request, or choosing how to leave.
//!
//! A request can appear while the user types. So no letter answers one, and neither does Enter alone: an answer
//! begins with the down arrow, which prose does not have, and any other key drops the selection.

use std::time::{Duration, Instant};

use abide_core::model::{Answer, Question, RequestKind, Scope};
use abide_core::view::RequestView;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::style::{BOLD, CYAN, DIM, paint};
use super::text::{clean, columns, fit, wrap};

/// An arrow that comes sooner than this after a request was meant for the one before it.
const TIME_TO_SEE: Duration = Duration::from_millis(400);

#[derive(Debug, PartialEq)]
pub enum Intent {
    Answer { request: String, answer: Answer },
    Stop,
    Detach,
}

#[derive(Default)]
pub struct Dialog {
    asking: Option<Asking>,
    is_leaving: bool,
}

struct Asking {
    request: RequestView,
    shown_at: Instant,
    /// The index of the entry that Enter would take.
    selected: Option<usize>,
    /// The line being typed: an answer to a question, or the reason for a denial.
    line: Option<String>,
    /// The answers to the questions before this one.
    texts: Vec<String>,
}

/// One line of the menu under a request.
struct Entry {
    label: String,
    action: Action,
}

enum Action {
    Answer(Answer),
    /// Gives this text to the question that is being asked.
    Reply(String),
    Type,
}

impl Dialog {
    pub fn request(&self) -> Option<&RequestView> {
        self.asking.as_ref().map(|asking| &asking.request)
    }

    pub fn ask(&mut self, request: Option<RequestView>, now: Instant) {
        self.asking = request.map(|request| Asking {
            request,
            shown_at: now,
            selected: None,
            line: None,
            texts: Vec::new(),
        });
    }

    pub fn press(&mut self, key: KeyEvent, now: Instant) -> Option<Intent> {
        if key.modifiers.contains(KeyModifiers::CONTROL) && key.code == KeyCode::Char('c') {
            return std::mem::replace(&mut self.is_leaving, true).then_some(Intent::Detach);
        }
        if std::mem::take(&mut self.is_leaving) {
            return match key.code {
                KeyCode::Char('s') => Some(Intent::Stop),
                KeyCode::Char('d') => Some(Intent::Detach),
                _ => None,
            };
        }
        let asking = self.asking.as_mut()?;
        let answer = if asking.line.is_some() { asking.type_key(key) } else { asking.choose(key.code, now) }?;
        let request = self.asking.take()?.request.id;
        Some(Intent::Answer { request, answer })
    }

    /// Empty when there is nothing to choose.
    pub fn lines(&self, width: usize, height: usize) -> Vec<String> {
        if !self.is_leaving {
            return self.asking.as_ref().map(|asking| asking.lines(width, height)).unwrap_or_default();
        }
        let option = |key: &str, text: &str| {
            format!("  {} {}", paint(CYAN.bold(), key), fit(text, width.saturating_sub(columns(key) + 3)))
        };
        vec![
            paint(BOLD, &fit("Stop the work, or leave it running?", width)),
            option("s", "stop it"),
            option("d", "detach, and leave it running"),
            paint(DIM, &fit("  any other key keeps watching", width)),
        ]
    }
}

impl Asking {
    fn question(&self) -> Option<&Question> {
        self.request.questions.get(self.texts.len())
    }

    fn menu(&self) -> Vec<Entry> {
        let entry = |label: &str, action| Entry { label: label.into(), action };
        let allow = |scope| Action::Answer(Answer::Allow { scope });
        let deny = || Action::Answer(Answer::Deny { reason: None });
        if let Some(question) = self.question() {
            let labels = question.choices.iter().map(|choice| choice.label.as_str());
            let mut menu: Vec<Entry> =
                labels.map(|label| entry(label, Action::Reply(label.into()))).collect();
            let typed = if question.multiple { "several, or your own words" } else { "your own words" };
            menu.extend([entry(typed, Action::Type), entry("decline", deny())]);
            return menu;
        }
        if self.request.kind == RequestKind::Trust {
            return vec![entry("trust this folder", allow(Scope::Once)), entry("do not start", deny())];
        }
        let is_plan = self.request.kind == RequestKind::Plan;
        let mut menu = vec![entry(if is_plan { "go ahead" } else { "allow once" }, allow(Scope::Once))];
        for offer in &self.request.offers {
            let label = match offer.scope {
                Scope::Project => format!("always allow in this project: {}", offer.covers),
                _ if is_plan => format!("go ahead, and allow {}", offer.covers),
                _ => format!("allow for this thread: {}", offer.covers),
            };
            menu.push(entry(&label, allow(offer.scope)));
        }
        menu.extend([entry("deny", deny()), entry("deny, with a reason", Action::Type)]);
        menu
    }

    fn choose(&mut self, key: KeyCode, now: Instant) -> Option<Answer> {
        let mut menu = self.menu();
        match (key, self.selected.take()) {
            (KeyCode::Down, None) if now >= self.shown_at + TIME_TO_SEE => self.selected = Some(0),
            (KeyCode::Down, Some(index)) => self.selected = Some((index + 1).min(menu.len() - 1)),
            (KeyCode::Up, Some(index)) => self.selected = Some(index.saturating_sub(1)),
            (KeyCode::Enter, Some(index)) => match menu.swap_remove(index).action {
                Action::Answer(answer) => return Some(answer),
                Action::Reply(text) => return self.reply(text),
                Action::Type => self.line = Some(String::new()),
            },
            _ => {}
        }
        None
    }

    fn type_key(&mut self, KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Answer> {
        let is_control = modifiers.contains(KeyModifiers::CONTROL);
        let line = self.line.as_mut()?;
        match code {
            KeyCode::Esc => self.line = None,
            KeyCode::Char('u') if is_control => line.clear(),
            KeyCode::Char(letter) if !is_control => line.push(letter),
            KeyCode::Backspace => _ = line.pop(),
            KeyCode::Enter if !line.trim().is_empty() => {
                let line = self.line.take()?;
                return match self.question() {
                    Some(question) => self.reply(chosen(question, &line)),
                    None => Some(Answer::Deny { reason: Some(line) }),
                };
            }
            _ => {}
        }
        None
    }

    /// The answer, if this was the last question.
    fn reply(&mut self, text: String) -> Option<Answer> {
        self.texts.push(text);
        self.question().is_none().then(|| Answer::Reply { texts: self.texts.clone() })
    }

    fn lines(&self, width: usize, height: usize) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(question) = self.question().filter(|_| self.request.questions.len() > 1) {
            lines.push(fit(&question.text, width));
        }
        if let Some(line) = &self.line {
            let hint = match self.question() {
                Some(question) if question.multiple => {
                    "Numbers with commas, or your own words. Esc goes back."
                }
                Some(_) => "Type your answer. Esc goes back.",
                None => "Tell the model why. Esc goes back.",
            };
            lines.push(paint(DIM, &fit(hint, width)));
            lines.extend(wrap(&format!("> {}▏", clean(line)), width).into_iter().map(String::from));
            return lines;
        }
        // On a short screen the menu scrolls, so that Enter never takes an entry that is out of sight.
        let room = height.saturating_sub(lines.len() + 1).max(1);
        let first_shown = (self.selected.unwrap_or(0) + 1).saturating_sub(room);
        for (index, entry) in self.menu().iter().enumerate().skip(first_shown).take(room) {
            let label = fit(&entry.label, width.saturating_sub(4));
            let is_selected = self.selected == Some(index);
            lines.push(if is_selected {
                paint(CYAN.bold(), &format!("  ❯ {label}"))
            } else {
                format!("    {label}")
            });
        }
        lines.push(paint(DIM, &fit("  Choose with ↓, then press Enter", width)));
        lines
    }
}

/// The labels of the choices that `line` numbers, or else `line` itself.
pub fn chosen(question: &Question, line: &str) -> String {
    let label = |word: &str| {
        Some(question.choices.get(word.trim().parse::<usize>().ok()?.checked_sub(1)?)?.label.as_str())
    };
    let labels: Option<Vec<_>> = line.split(',').map(label).collect();
    labels
        .filter(|labels| labels.len() == 1 || question.multiple)
        .map_or(line.trim().into(), |labels| labels.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(kind: &str, questions: serde_json::Value, at: Instant) -> Dialog {
        let request = serde_json::json!({
            "id": "r", "kind": kind, "title": "", "detail": "", "questions": questions, "may_have_run": false,
            "offers": [{"scope": "project", "covers": "all"}],
        });
        let mut dialog = Dialog::default();
        dialog.ask(Some(serde_json::from_value(request).unwrap()), at);
        dialog
    }

    fn press_all(dialog: &mut Dialog, keys: impl IntoIterator<Item = KeyCode>, at: Instant) -> Vec<Intent> {
        keys.into_iter().filter_map(|code| dialog.press(code.into(), at)).collect()
    }

    #[test]
    fn no_typing_answers_a_request_however_slow() {
        let shown_at = Instant::now();
        let later = shown_at + Duration::from_secs(60);
        let question = serde_json::json!([{"text": "Which?", "choices": [], "multiple": false}]);
        for (kind, questions) in [("approval", serde_json::json!([])), ("question", question)] {
            let mut dialog = asked(kind, questions, shown_at);
            let editing = [KeyCode::Backspace, KeyCode::Left, KeyCode::Up, KeyCode::Tab, KeyCode::Esc];
            let keys = (' '..='~').map(KeyCode::Char).chain(editing);
            assert_eq!(press_all(&mut dialog, keys.flat_map(|key| [key, KeyCode::Enter]), later), []);
            assert_eq!(
                press_all(&mut dialog, [KeyCode::Down, KeyCode::Char('a'), KeyCode::Enter], later),
                []
            );
        }
    }

    #[test]
    fn an_answer_has_to_begin_after_its_request_could_be_seen() {
        let shown_at = Instant::now();
        let mut dialog = asked("approval", serde_json::json!([]), shown_at);
        let keys = [KeyCode::Down, KeyCode::Enter];
        assert_eq!(press_all(&mut dialog, keys, shown_at + Duration::from_millis(100)), []);
        let allowed = Intent::Answer { request: "r".into(), answer: Answer::Allow { scope: Scope::Once } };
        assert_eq!(press_all(&mut dialog, keys, shown_at + Duration::from_secs(1)), [allowed]);
    }
}
