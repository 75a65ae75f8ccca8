//! Messages on their way from the user to the model.
use serde::{Deserialize, Serialize};

use crate::stored::{BriefingPoint, Excerpt, Id, Message, Note, Time, is_default};

/// A message starts in the `queue`. It is `unsent` once its response has begun, and it is then written to an
/// agent as a part of one of the `deliveries`. A steer goes from the queue straight into a delivery.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inbox {
    #[serde(skip_serializing_if = "is_default")]
    pub queue: Vec<Message>,
    /// A stop or a failure sets this. The queue then waits until the user next acts.
    #[serde(skip_serializing_if = "is_default")]
    pub is_queue_held: bool,
    /// The messages that were taken up, and that no agent has.
    #[serde(skip_serializing_if = "is_default")]
    pub unsent: Vec<Message>,
    #[serde(skip_serializing_if = "is_default")]
    pub deliveries: Vec<Delivery>,
}

/// One input, written once to one agent process. It is kept until its turn is over, since only then is
/// the agent sure to have saved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: Id,
    pub written_at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub briefing: Vec<BriefingPoint>,
    /// The note to record at the agent's first sign of this input.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<Note>,
    /// Whether it is meant to join a running turn.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steer: bool,
    /// Whether the agent has shown that it has the input.
    #[serde(default, skip_serializing_if = "is_default")]
    pub taken: bool,
}

impl Inbox {
    pub fn queued(&self, id: Id) -> Option<&Message> {
        self.queue.iter().find(|message| message.id == id)
    }

    /// A steer that found no turn to join still goes ahead of the rest of the queue.
    pub fn next_in_queue(&self) -> Option<&Message> {
        let first_steer = self.queue.iter().find(|message| message.steer);
        first_steer.or(self.queue.first())
    }

    pub fn is_unsent(&self, id: Id) -> bool {
        self.unsent.iter().any(|message| message.id == id)
    }

    pub fn untaken_delivery(&self, id: Id) -> Option<&Delivery> {
        self.deliveries.iter().find(|delivery| delivery.id == id && !delivery.taken)
    }

    pub fn untaken_steers(&self) -> impl Iterator<Item = &Delivery> {
        self.deliveries.iter().filter(|delivery| delivery.steer && !delivery.taken)
    }

    /// Whether an input that is to begin a turn has been written, and the agent has yet to take it.
    pub fn has_untaken_prompt(&self) -> bool {
        self.deliveries.iter().any(|delivery| !delivery.steer && !delivery.taken)
    }

    pub fn dequeue(&mut self, id: Id) -> Option<Message> {
        let index = self.queue.iter().position(|message| message.id == id)?;
        Some(self.queue.remove(index))
    }

    pub fn edit(&mut self, id: Id, text: Excerpt) {
        if let Some(message) = self.queue.iter_mut().find(|message| message.id == id) {
            message.text = text;
        }
    }

    pub fn move_in_queue(&mut self, id: Id, to: usize) {
        if let Some(message) = self.dequeue(id) {
            let index = to.min(self.queue.len());
            self.queue.insert(index, message);
        }
    }

    /// Makes a message the prompt of a new response, and returns it. The message is either in the queue, or a
    /// steer that the agent has already.
    pub fn take_up(&mut self, id: Id) -> Option<Message> {
        let mut steer = None;
        let holds_message =
            |delivery: &&mut Delivery| delivery.messages.iter().any(|message| message.id == id);
        if let Some(delivery) = self.deliveries.iter_mut().find(holds_message) {
            delivery.steer = false;
            steer = delivery.messages.first().cloned();
        }
        let Some(queued) = self.dequeue(id) else { return steer };
        self.unsent.push(queued.clone());
        Some(queued)
    }

    /// Puts the messages of a delivery back in front of where they came from, and returns its briefing.
    pub fn take_back(&mut self, id: Id) -> Vec<BriefingPoint> {
        let Some(index) = self.deliveries.iter().position(|delivery| delivery.id == id) else {
            return Vec::new();
        };
        let delivery = self.deliveries.remove(index);
        if delivery.steer && !delivery.taken {
            // The transcript does not show this steer yet, so it is the user's to edit again.
            self.queue.splice(..0, delivery.messages);
        } else {
            self.unsent.splice(..0, delivery.messages);
        }
        delivery.briefing
    }

    /// Holds the queue, and makes sure that nothing which the user has stopped is ever sent again.
    pub fn stop(&mut self) {
        self.is_queue_held = true;
        self.unsent.clear();
        for delivery in &mut self.deliveries {
            if !delivery.steer {
                delivery.briefing.retain(|point| !point.is_cancelled_by_stop());
                delivery.messages.clear();
            }
        }
    }
}
