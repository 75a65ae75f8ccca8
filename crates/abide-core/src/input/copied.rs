//! A piece of another thread's transcript, on its way into a fork.

use crate::stored::{Attachment, Body, CopiedResponse, Id, Item, ResponseSnapshots, Subagent};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CopiedPiece {
    /// The fork's newest response and last copied item, after which it belongs.
    pub(crate) follows: (Id, Id),
    pub(crate) parts: Vec<CopiedPart>,
    /// The long texts that its parts refer to, each with its id.
    pub(crate) texts: Vec<(Id, String)>,
    pub snapshots: Vec<ResponseSnapshots>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CopiedPart {
    Response(CopiedResponse),
    Item(Item),
    Subagent(Subagent),
}

impl CopiedPiece {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn attachments(&self) -> Vec<Attachment> {
        let mut attachments = Vec::new();
        for part in &self.parts {
            if let CopiedPart::Response(CopiedResponse { prompt: Some(message), .. })
            | CopiedPart::Item(Item { body: Body::Steer(message), .. }) = part
            {
                attachments.extend_from_slice(&message.attachments);
            }
        }
        attachments
    }
}
