//! What the user has already allowed, for agents that ask about more than their thread's mode needs them
//! to, and that forget "always" when they restart.

use std::path::{Component, Path, PathBuf};

use abide_core::agent::{Asking, Observation};
use abide_core::model::{Answer, Author, Choice, Offer, Question, RequestKind, Scope, Settings};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::json::Lenient;
use crate::{Files, Output};

/// How the names of files start that may be hooks, or an agent's own rules.
const RULES: [&[u8]; 2] = [b".", b"opencode.json"];

/// Equal for equal values, whatever the order of their fields.
pub fn fingerprint(mut what: Value) -> String {
    what.sort_all_objects();
    format!("{:.32x}", Sha256::digest(what.to_string()))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Consent {
    pub dir: String,
    /// `None` until the handshake has settled it.
    pub mode: Option<String>,
    /// The fingerprints of the calls that are allowed for the thread.
    rules: Vec<String>,
}

/// Something that an agent asks leave to do.
pub struct Deed {
    pub title: String,
    pub detail: String,
    pub fingerprint: String,
    /// Whether it only edits files in the thread's directory.
    pub is_edit: bool,
}

/// What allowing a deed for the whole thread would mean.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    Edits,
    Call(String),
}

impl Consent {
    pub fn new(dir: &str, settings: &Settings) -> Self {
        Self { dir: dir.into(), mode: settings.mode.clone().map(String::from), rules: settings.rules.clone() }
    }

    pub fn is(&self, mode: &str) -> bool {
        self.mode.as_deref() == Some(mode)
    }

    /// Whether all of `paths` are plain files of the project, by their names and by where they lead.
    pub fn covers<'a>(&self, paths: impl IntoIterator<Item = &'a str>, files: &dyn Files) -> bool {
        let holds_rules = |name: &[u8]| RULES.iter().any(|start| name.starts_with(start));
        let is_plain = |part: Component| matches!(part, Component::Normal(name) if !holds_rules(name.as_encoded_bytes()));
        let is_inside =
            |path: &Path| path.strip_prefix(&self.dir).is_ok_and(|rest| rest.components().all(is_plain));
        let stays_inside =
            |path: PathBuf| is_inside(&path) && files.resolve(&path).is_some_and(|real| is_inside(&real));
        let mut paths = paths.into_iter().peekable();
        paths.peek().is_some() && paths.map(|path| Path::new(&self.dir).join(path)).all(stays_inside)
    }

    /// Puts the deed to the user, and returns what to keep for their answer. `None` if it is allowed already.
    pub fn ask(
        &self,
        key: &str,
        by: Author,
        call: Option<String>,
        deed: Deed,
        out: &mut Output,
    ) -> Option<Grant> {
        let Deed { title, detail, fingerprint, is_edit } = deed;
        if self.is("full")
            || is_edit && self.is("edits")
            || self.rules.contains(&fingerprint) && !self.is("plan")
        {
            return None;
        }
        let (grant, covers) = if is_edit && self.is("ask") {
            (Grant::Edits, "all file edits")
        } else {
            (Grant::Call(fingerprint.clone()), "exactly this")
        };
        let (kind, offers) =
            (RequestKind::Approval, vec![Offer { scope: Scope::Thread, covers: covers.into() }]);
        out.see(Observation::Asked(Asking {
            key: key.into(),
            by,
            call,
            fingerprint,
            kind,
            title,
            detail,
            questions: Vec::new(),
            offers,
        }));
        Some(grant)
    }

    /// Returns whether `answer` allows the deed, and remembers it if that is for the thread.
    pub fn take(&mut self, grant: Grant, answer: &Answer, out: &mut Output) -> bool {
        match (answer, grant) {
            (Answer::Allow { scope: Scope::Once }, _) => {}
            (Answer::Allow { .. }, Grant::Edits) => {
                out.see(Observation::Mode(self.mode.insert("edits".into()).clone().into()))
            }
            (Answer::Allow { .. }, Grant::Call(rule)) => {
                self.rules.push(rule.clone());
                out.see(Observation::RuleAdded(rule));
            }
            _ => return false,
        }
        true
    }
}

pub fn choice(option: &Value) -> Choice {
    Choice { label: option["label"].text().into(), description: option["description"].text().into() }
}

pub fn questions(key: &str, by: Author, call: Option<String>, questions: Vec<Question>) -> Asking {
    let texts: Vec<_> = questions.iter().map(|question| question.text.clone()).collect();
    let (title, kind) = (texts.first().cloned().unwrap_or_default(), RequestKind::Question);
    Asking {
        key: key.into(),
        by,
        call,
        fingerprint: fingerprint(texts.into()),
        kind,
        title,
        detail: String::new(),
        questions,
        offers: Vec::new(),
    }
}

/// What the model is told of a denial.
pub fn denial(answer: &Answer) -> String {
    match answer {
        Answer::Deny { reason: Some(reason) } => format!("The user denied this, saying: {reason}"),
        _ => "The user denied this.".into(),
    }
}

#[cfg(test)]
mod tests {
    use abide_core::model::Attachment;

    use super::*;

    struct NoLinks;

    impl Files for NoLinks {
        fn path(&self, _: &Attachment) -> PathBuf {
            unreachable!()
        }

        fn read(&self, _: &Attachment) -> Option<Vec<u8>> {
            None
        }

        fn resolve(&self, path: &Path) -> Option<PathBuf> {
            Some(path.into())
        }

        fn read_settings(&self, _: &Path) -> Option<String> {
            None
        }
    }

    #[test]
    fn edits_mode_covers_plain_files_of_the_project_alone() {
        let consent = Consent::new("/p", &Settings::default());
        assert!(consent.covers(["/p/src/a.rs", "b.rs"], &NoLinks));
        for path in
            ["/project/a", "/p/../a", "../a", "/etc/passwd", "/p/.git/hooks/pre-commit", "opencode.jsonc"]
        {
            assert!(!consent.covers(["/p/a", path], &NoLinks), "{path}");
        }
        assert!(!consent.covers([], &NoLinks));
    }
}
