//! A deterministic simulator. From a seed it interleaves users and agents with the death of host, keeper,
//! agent and machine, lost writes, failed commits, sleep and clock steps, and then checks abide's promise.
//!
//! The engine, the core, the journal (in memory) and the adapters are the real ones. The clock,
//! the keepers and the agent are made up, and the agent misbehaves in all the ways that the real one does.

mod agent;
mod checks;
mod delegation;
mod faults;
mod host;
mod keeper;
mod scribe;
mod user;
mod world;

pub use scribe::Scribe;
pub use world::{Tally, World};

/// Plays one history. A broken promise is a panic.
pub fn play(seed: u64) -> Tally {
    let mut world = World::new(seed);
    for _ in 0..world.rng.usize(60..260) * (1 + usize::from(world.delegates)) {
        world.step();
    }
    world.settle();
    world.check();
    world.tally
}
