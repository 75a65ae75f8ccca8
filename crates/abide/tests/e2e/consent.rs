//! What the user saw and chose is what happens.

mod commits;
mod input;
mod modes;
mod trust;
mod wake_ups;
