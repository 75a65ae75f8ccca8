//! A deterministic simulator. From a seed it interleaves users and agents with the death of host, keeper,
//! agent and machine, lost writes, failed commits, sleep and clock steps, and then checks abide's promise.
//!
//! The engine, the core, the journal (in memory) and the adapters are the real ones. The clock,
//! the keepers and the agent are made up, and the agent misbehaves in all the ways that the real one does.

mod agent;
mod checks;
mod delegation;
mod faults;
pub mod garble;
mod host;
mod keeper;
mod scribe;
mod seeds;
mod user;
mod world;

pub use scribe::Scribe;
pub use seeds::run_seeds;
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

/// Plays one history in which the agents' lines are garbled. Whatever they print, every commit succeeds,
/// the views stay true to the events, and the user's stop brings each thread to rest.
pub fn play_garbled(seed: u64) {
    let mut world = World::new(seed);
    world.garbles = true;
    (0..200).for_each(|_| world.step());
    world.stop_all();
    world.settle();
    world.check_views();
}
