use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ResponseView, ThreadView, Viewer};
use crate::Thread;
use crate::model::Id;

/// A thread with a stretch of its transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Page {
    #[serde(flatten)]
    pub thread: ThreadView,
    /// Oldest first. The first may lack its earlier items.
    pub responses: Vec<ResponseView>,
    /// Pass it as `before` for the page before this one. Null at the start of the thread.
    pub older: Option<String>,
}

/// A place in a transcript: just before this item of this response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    response: Id,
    item: Id,
}

impl Place {
    pub const END: Place = Place { response: Id(u64::MAX), item: Id(0) };
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.response, self.item)
    }
}

impl FromStr for Place {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (response, item) = text.split_once('.').unwrap_or((text, ""));
        Ok(Place { response: Id(response.parse()?), item: Id(item.parse()?) })
    }
}

impl Viewer<'_> {
    /// About `limit` items that come before `place`. `folded` leaves out those that a fold hides.
    pub fn page(&self, thread: &Thread, mut place: Place, limit: usize, folded: bool) -> Page {
        // Item 0 stands for the very start of a response.
        let next = |place: Place| {
            self.past.response_before(Id(place.response.0.saturating_add(u64::from(place.item != Id(0)))))
        };
        let (mut responses, mut room) = (Vec::new(), limit);
        while let Some(response) = (room > 0).then(|| next(place)).flatten() {
            let before = if response.id == place.response { place.item } else { Id(u64::MAX) };
            let mut view = self.response(&response);
            place = Place { response: response.id, item: Id(0) };
            let mut items = if folded && !response.is_open() {
                view.unfolded
                    .iter()
                    .rev()
                    .filter(|id| **id < before)
                    .filter_map(|id| self.past.item(*id))
                    .collect()
            } else {
                self.past.items(response.id, before, room.saturating_add(1))
            };
            if items.len() > room {
                items.truncate(room);
                place.item = items[room - 1].id;
            }
            // A response without items takes room too, or a page of them would have no bound.
            room -= items.len().max(1);
            view.items = items.iter().rev().map(|item| self.item(item)).collect();
            responses.push(view);
        }
        responses.reverse();
        let older = (room == 0 && next(place).is_some()).then(|| place.to_string());
        Page { thread: self.summary(thread), responses, older }
    }
}

impl Page {
    /// Puts the page that came before this one in front of it.
    pub fn prepend(&mut self, older: Page) {
        let mut responses = older.responses;
        if let Some(first) = self.responses.first_mut()
            && let Some(start) = responses.pop_if(|last| last.id == first.id)
        {
            first.items.splice(..0, start.items);
        }
        self.responses.splice(..0, responses);
        self.older = older.older;
    }
}
