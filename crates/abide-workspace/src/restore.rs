//! Takes back the changes of some work, and keeps everybody else's.
//!
//! Planning makes two snapshots, of the files as they are and as they will be. Applying needs nothing else, so it can
//! be repeated until it is done.

mod applying;
mod branch;
mod files;
mod outside;
mod planning;
mod reverting;
mod work;

pub use self::branch::BranchSwitch;
pub use self::planning::{PlannedFile, RestorePlan};
pub use self::work::Stretch;
