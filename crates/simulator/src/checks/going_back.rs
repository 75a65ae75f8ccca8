//! The part of the promise that goes with rewinds and forks.

use std::collections::BTreeSet;

use abide_core::Event;
use abide_core::model::ResponseState;
use abide_core::view::Page;

use crate::going_back::messages_in;
use crate::world::World;

impl World {
    /// Checks what has to hold once all has settled.
    pub fn check_settled_after_going_back(&mut self) {
        self.check_views();
        self.check_deletions_are_complete();
        for index in self.existing_threads() {
            let page = self.page(index);
            self.check_jobs(index);
            self.check_rewinds_are_whole(index);
            self.check_model_has_just_the_conversation(index, &page);

            let numbers =
                page.responses.iter().filter(|response| !response.rewound).map(|response| response.number);
            assert!(numbers.zip(1..).all(|(number, place)| number == place), "responses are numbered from 1");
            let inherited = &self.threads[index].inherited_prompts;
            let prompts: Vec<_> = page.responses.iter().map(|response| response.prompt.clone()).collect();
            assert!(
                prompts.starts_with(inherited),
                "a fork has its origin's responses: {prompts:?} {inherited:?}"
            );
        }
    }

    fn check_rewinds_are_whole(&self, index: usize) {
        let files = &self.threads[index].files;
        assert_eq!(files.half_restored, None, "no rewind is left half done");
        let mut recorded = BTreeSet::new();
        for (_, event) in self.engine.journal.reader().events(self.threads[index].number).unwrap() {
            if let Event::Rewound { began, rewind, .. } = event
                && rewind.files.is_some()
            {
                recorded.insert(began);
            }
        }
        assert_eq!(recorded, files.restores_done, "the files go back exactly when the thread does");
    }

    fn check_model_has_just_the_conversation(&self, index: usize, page: &Page) {
        let session = self.look(index, |thread| thread.session.clone());
        let Some(history) = session.and_then(|id| self.threads[index].history_of(&id)) else { return };
        let is_known = |message: &String| history.iter().any(|row| row.text.contains(message));
        // A session that was stopped before it had saved anything is yet to get its recap.
        let has_worked = page
            .responses
            .iter()
            .rfind(|response| !response.rewound)
            .is_some_and(|last| last.state == ResponseState::Completed);
        for response in &page.responses {
            if response.rewound {
                let known = messages_in(response).into_iter().find(is_known);
                assert_eq!(known, None, "the model forgets what is rewound: {history:#?}");
            } else if let Some(prompt) = &response.prompt
                && response.state == ResponseState::Completed
                && has_worked
            {
                assert!(is_known(prompt), "the model keeps what is not rewound: {prompt} in {history:#?}");
            }
        }
    }
}
