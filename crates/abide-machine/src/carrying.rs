//! Carrying a thread's things from one machine to another: its files, its snapshots and its commits.
//!
//! Each kind goes the same way. The receiver lists what it has, the sender packs the rest into a *parcel*, the host
//! passes that from one to the other, and the receiver unpacks it. So two machines never talk to each other, and
//! every step is safe to repeat.

mod commits;
mod files;
mod left_behind;
mod parcel;
mod snapshots;
mod work;

pub use self::commits::*;
pub use self::files::*;
pub use self::left_behind::*;
pub use self::parcel::{Packed, Parcel, ReceiveParcel};
pub use self::snapshots::*;
pub use self::work::*;
