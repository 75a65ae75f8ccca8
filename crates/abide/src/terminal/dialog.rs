//! What the keys mean while a thread is followed: answering a request, or choosing how to leave.

use abide_core::model::{Answer, Question, RequestKind, Scope};
use abide_core::view::RequestView;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::style::{BOLD, CYAN, DIM, paint};
use super::text::{clean, columns, fit, wrap};

#[derive(Debug, PartialEq)]
pub enum Intent {
    Answer { request: String, answer: Answer },
    Stop,
    Detach,
}

#[derive(Default)]
pub struct Dialog {
    pub request: Option<RequestView>,
    /// The line being typed: an answer to a question, or the reason for a denial.
    line: Option<String>,
    /// The answers to the questions before this one.
    texts: Vec<String>,
    is_leaving: bool,
}

impl Dialog {
    pub fn ask(&mut self, request: Option<RequestView>) {
        let line =
            request.as_ref().filter(|request| request.kind == RequestKind::Question).map(|_| String::new());
        *self = Self { request, line, texts: Vec::new(), is_leaving: self.is_leaving };
    }

    /// Whether one key could now approve something.
    pub fn is_hair_trigger(&self) -> bool {
        self.request.is_some() && self.line.is_none() && !self.is_leaving
    }

    pub fn press(&mut self, KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Intent> {
        let control = modifiers.contains(KeyModifiers::CONTROL);
        if control && code == KeyCode::Char('c') {
            return std::mem::replace(&mut self.is_leaving, true).then_some(Intent::Detach);
        }
        if std::mem::take(&mut self.is_leaving) {
            return match code {
                KeyCode::Char('s') => Some(Intent::Stop),
                KeyCode::Char('d') => Some(Intent::Detach),
                _ => None,
            };
        }
        let request = self.request.as_ref()?;
        let offered = |scope| {
            request.offers.iter().any(|offer| offer.scope == scope).then_some(Answer::Allow { scope })
        };
        let answer = match (&mut self.line, code) {
            (None, _) if control => None,
            (None, KeyCode::Char('y')) => Some(Answer::Allow { scope: Scope::Once }),
            (None, KeyCode::Char('t')) => offered(Scope::Thread),
            (None, KeyCode::Char('p')) => offered(Scope::Project),
            (None, KeyCode::Char('n')) => Some(Answer::Deny { reason: None }),
            (line @ None, KeyCode::Char('r')) => return line.replace(String::new()).and(None),
            (Some(_), KeyCode::Esc) if request.kind == RequestKind::Question => {
                Some(Answer::Deny { reason: None })
            }
            (line @ Some(_), KeyCode::Esc) => return line.take().and(None),
            (Some(line), KeyCode::Char('u')) if control => return line.drain(..).next().and(None),
            (Some(line), KeyCode::Char(c)) if !control => {
                line.push(c);
                None
            }
            (Some(line), KeyCode::Backspace) => return line.pop().and(None),
            (Some(line), KeyCode::Enter) if !line.trim().is_empty() => {
                match request.questions.get(self.texts.len()) {
                    Some(question) => {
                        self.texts.push(chosen(question, &std::mem::take(line)));
                        (self.texts.len() == request.questions.len())
                            .then(|| Answer::Reply { texts: self.texts.clone() })
                    }
                    None => Some(Answer::Deny { reason: Some(line.clone()) }),
                }
            }
            _ => None,
        }?;
        let request = request.id.clone();
        self.ask(None);
        Some(Intent::Answer { request, answer })
    }

    /// Empty when there is nothing to choose.
    pub fn lines(&self, width: usize) -> Vec<String> {
        let option = |key: &str, text: &str| {
            format!("  {} {}", paint(CYAN.bold(), key), fit(text, width.saturating_sub(columns(key) + 3)))
        };
        match (&self.request, &self.line) {
            _ if self.is_leaving => vec![
                paint(BOLD, &fit("Stop the work, or leave it running?", width)),
                option("s", "stop it"),
                option("d", "detach, and leave it running"),
                paint(DIM, &fit("  any other key keeps watching", width)),
            ],
            (Some(request), Some(line)) => {
                let hint = match request.questions.get(self.texts.len()) {
                    Some(question) => {
                        let how = if question.multiple { "Numbers with commas" } else { "A number" };
                        format!("{how}, or your own words. Esc declines.")
                    }
                    None => "Tell the model why. Esc goes back.".into(),
                };
                let typed = format!("> {}▏", clean(line));
                let which = request.questions.get(self.texts.len()).filter(|_| request.questions.len() > 1);
                (which.map(|question| fit(&question.text, width)).into_iter())
                    .chain([paint(DIM, &fit(&hint, width))])
                    .chain(wrap(&typed, width).into_iter().map(Into::into))
                    .collect()
            }
            (Some(request), None) => {
                let is_plan = request.kind == RequestKind::Plan;
                let mut lines = vec![option("y", if is_plan { "go ahead" } else { "allow once" })];
                lines.extend(request.offers.iter().map(|offer| match offer.scope {
                    Scope::Project => option("p", &format!("always allow in this project: {}", offer.covers)),
                    _ if is_plan => option("t", &format!("go ahead, and allow {}", offer.covers)),
                    _ => option("t", &format!("allow for this thread: {}", offer.covers)),
                }));
                lines.extend([option("n", "deny"), option("r", "deny, with a reason")]);
                lines
            }
            (None, _) => Vec::new(),
        }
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
