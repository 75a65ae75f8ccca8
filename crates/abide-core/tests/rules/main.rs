//! The rules, on a fake clock. Each test is named for the behaviour that it holds abide to.

mod async_questions;
mod case;
mod changing_agent;
mod clock;
mod continuing;
mod delegation;
mod family;
mod folding;
mod jobs;
mod listing;
mod messages;
mod moves;
mod pods;
mod process;
mod pull_requests;
mod requests;
mod rewind_conflicts;
mod rewinding;
mod roster;
mod standalone_requests;
mod stopping;
mod trust;
mod usage;
mod volumes;
mod waiting;
mod wake_ups;
