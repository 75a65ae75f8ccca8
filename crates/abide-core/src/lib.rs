//! A thread's events, its state, and every rule about what happens next.
//!
//! [`Thread::handle`] takes an [`Input`] and the time, and gives back an [`Outcome`]: events to store,
//! and what follows from them. [`Thread::apply`] alone changes state, so replaying the events rebuilds
//! it. There is no I/O, no clock and no knowledge of any one agent here.

pub mod agent;
mod apply;
mod event;
mod input;
mod memory;
pub mod model;
mod past;
pub mod problem;
mod rules;
mod thread;
pub mod view;

pub use apply::VIEWS_VERSION;
pub use event::{Event, Row};
pub use input::{Death, Exit, Input, InputFate, Policy, Recipient, Refusal, ThreadMessage, UserCall};
pub use memory::Memory;
pub use past::Past;
pub use problem::{Code, Problem};
pub use rules::{NewThread, Outcome};
pub use thread::Thread;
