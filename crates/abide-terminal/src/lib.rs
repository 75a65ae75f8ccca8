//! A terminal's keeper holds one program on a pseudo-terminal, and outlives the host.
//!
//! It feeds all that the program prints to an emulator. A client that attaches, or that has fallen behind, is sent
//! a drawing of the emulator's screen, and from then on what the program prints. So the program never waits for a
//! client, and nothing is ever replayed.
//!
//! It is started in a [`KeeperDir`](abide_keeper::KeeperDir), as an agent's keeper is. New hosts meet old keepers,
//! so [`protocol`] and [`LastScreen`] only ever grow.

mod keeper;
mod last_screen;
pub mod protocol;
mod screen;

pub use keeper::run;
pub use last_screen::LastScreen;
pub use screen::RESET_MODES;
