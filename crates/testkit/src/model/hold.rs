//! A point in a scripted reply at which the model waits for the test.

use std::sync::{Arc, Condvar, Mutex};

use crate::PATIENCE;

/// Its clones are the same hold: the test keeps one, and the script has another.
#[derive(Clone, Default)]
pub struct Hold(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    reached: bool,
    released: bool,
}

impl Hold {
    #[track_caller]
    pub fn await_reached(&self) {
        let reached = self.wait_until(|state| state.reached);
        assert!(reached, "the model's reply never got to its hold");
    }

    pub fn release(&self) {
        self.update(|state| state.released = true);
    }

    /// The reply calls this when it gets to the hold. It goes on by itself once the tests' patience runs out.
    pub(super) fn reach_and_await_release(&self) {
        self.update(|state| state.reached = true);
        self.wait_until(|state| state.released);
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.state.lock().unwrap());
        self.0.changed.notify_all();
    }

    /// Returns whether `condition` came to hold in time.
    fn wait_until(&self, condition: impl Fn(&State) -> bool) -> bool {
        let state = self.0.state.lock().unwrap();
        let waited = self.0.changed.wait_timeout_while(state, *PATIENCE, |state| !condition(state));
        let (_state, outcome) = waited.unwrap();
        !outcome.timed_out()
    }
}
