//! What abide says to a model. These words are made when they are sent, and are never stored, so they may
//! change freely.

mod answers;
mod branch;
mod briefing;
mod delegation;
mod quote;
mod recap;
mod results;

pub(crate) use answers::answers_message;
pub(crate) use branch::{comment_paragraph, conflict_message, feedback_message, feedback_paragraph};
pub(crate) use briefing::Briefing;
pub(crate) use delegation::{list_reply, read_reply, started_reply, wait_reply};
pub(crate) use recap::recap;
pub(crate) use results::{holds_results, result_paragraphs};
