//! Finding out which of the files that a move does not carry are at its target all the same, by way of `copy`.

use abide_core::problem::Result;
use abide_workspace::{Digests, Preparation, WorktreePlace, is_among_copies};
use serde::{Deserialize, Serialize};

use crate::serving::Serving;

#[derive(Serialize, Deserialize)]
pub struct DigestCopies {
    pub place: WorktreePlace,
    pub preparation: Preparation,
}

impl DigestCopies {
    pub(crate) fn serve(self, _: &Serving) -> Result<Digests> {
        Ok(self.place.digests_of_copies(&self.preparation))
    }
}

/// Gives those of `paths` that hold anything which `copies` lacks.
#[derive(Serialize, Deserialize)]
pub struct FindUncopied {
    pub top: String,
    pub paths: Vec<String>,
    pub copies: Digests,
}

impl FindUncopied {
    pub(crate) fn serve(mut self, _: &Serving) -> Result<Vec<String>> {
        self.paths.retain(|path| !is_among_copies(&self.top, path, &self.copies));
        Ok(self.paths)
    }
}
