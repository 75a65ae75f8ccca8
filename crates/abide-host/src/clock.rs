//! The present time, which the engine and the core are always given and never read.

use abide_core::model::Time;

pub fn now() -> Time {
    Time(abide_sys::now_ms())
}
