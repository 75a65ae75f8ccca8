//! The message that is being written, and the earlier ones that the arrow keys bring back.

use crate::terminal::editor::Editor;
use crate::terminal::text::clean;

#[derive(Default)]
pub struct Composer {
    pub editor: Editor,
    /// Oldest first.
    history: Vec<String>,
    recall: Option<Recall>,
}

/// The user's place in the history.
struct Recall {
    index: usize,
    /// What they had written before they went there.
    draft: String,
}

impl Composer {
    /// Whether the text is an earlier message that the user has not changed.
    pub fn shows_history(&self) -> bool {
        self.recall.as_ref().is_some_and(|recall| self.history[recall.index] == self.editor.text())
    }

    pub fn has_no_history(&self) -> bool {
        self.history.is_empty()
    }

    pub fn remember(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        self.recall = None;
        self.history.retain(|earlier| earlier != text);
        self.history.push(text.into());
    }

    /// Puts `texts`, oldest first, before the rest of the history. The user may be going through it meanwhile.
    pub fn remember_older(&mut self, texts: Vec<String>) {
        for text in texts.iter().rev() {
            // An entry has to be as the editor would hold it, or it would count as changed.
            let text = clean(text);
            if text.trim().is_empty() || self.history.contains(&text) {
                continue;
            }
            self.history.insert(0, text);
            if let Some(recall) = &mut self.recall {
                recall.index += 1;
            }
        }
    }

    /// Empties the editor. The text stays in the history, and so does a draft that it had covered.
    pub fn take(&mut self) -> String {
        if let Some(recall) = self.recall.take() {
            self.remember(&recall.draft);
        }
        let text = self.editor.replace("");
        self.remember(&text);
        text
    }

    /// Puts `text` before whatever has been typed since.
    pub fn put_back(&mut self, text: &str) {
        let typed = self.editor.replace(text);
        if !typed.is_empty() {
            self.editor.insert(&format!("\n\n{typed}"));
        }
    }

    /// What the user has written and not sent: the text, and a draft that it covers.
    pub fn unsent(&self) -> Vec<&str> {
        let mut texts = Vec::from_iter(self.recall.as_ref().map(|recall| recall.draft.as_str()));
        if !self.shows_history() {
            texts.push(self.editor.text());
        }
        texts.retain(|text| !text.trim().is_empty());
        texts
    }

    pub fn recall_older(&mut self) {
        self.keep_changed_message();
        let index = self.recall.as_ref().map_or(self.history.len(), |recall| recall.index);
        let Some(older) = index.checked_sub(1) else { return };
        let covered = self.editor.replace(&self.history[older]);
        let draft = self.recall.take().map_or(covered, |recall| recall.draft);
        self.recall = Some(Recall { index: older, draft });
    }

    pub fn recall_newer(&mut self) {
        self.keep_changed_message();
        let Some(Recall { index, draft }) = self.recall.take() else { return };
        match self.history.get(index + 1) {
            Some(newer) => {
                self.editor.replace(newer);
                self.recall = Some(Recall { index: index + 1, draft });
            }
            None => {
                self.editor.replace(&draft);
            }
        }
    }

    /// An earlier message that the user has changed is their draft from then on.
    fn keep_changed_message(&mut self) {
        if !self.shows_history()
            && let Some(recall) = self.recall.take()
        {
            self.remember(&recall.draft);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_through_the_history_loses_no_draft() {
        let mut composer = Composer::default();
        for message in ["one", "two", "one"] {
            composer.remember(message);
        }
        composer.editor.insert("draft");
        let mut seen = Vec::new();
        for key in "↑↑↑↓↓↓↑".chars() {
            if key == '↑' {
                composer.recall_older()
            } else {
                composer.recall_newer()
            }
            seen.push(composer.editor.text().to_owned());
        }
        assert_eq!(seen, ["one", "two", "two", "one", "draft", "draft", "one"]);

        assert_eq!(composer.unsent(), ["draft"]);

        composer.editor.insert(" more");
        composer.recall_older();
        assert_eq!(composer.unsent(), ["one more"]);
        assert_eq!(composer.take(), "draft");
        assert_eq!(composer.history, ["two", "one", "one more", "draft"]);
    }

    #[test]
    fn older_messages_that_come_late_leave_the_user_in_their_place() {
        let mut composer = Composer::default();
        composer.remember("new");
        composer.recall_older();
        composer.remember_older(["two", "one", "two", "new"].map(String::from).into());
        assert!(composer.shows_history());
        assert_eq!(composer.history, ["one", "two", "new"]);
    }
}
