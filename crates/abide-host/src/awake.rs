//! While a thread works, the machine does not go to idle sleep.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use abide_sys::{self as sys, STAY_AWAKE};

use crate::environment;
use crate::host::{Host, State};

/// Work that is over sooner needs no help, and a gap between two turns is no reason to let go.
const DELAY: Duration = Duration::from_secs(1);

impl Host {
    /// The program that holds the machine awake reads a pipe from the host, and so never outlives it.
    pub async fn stay_awake(self: Arc<Self>) {
        let is_working = |state: &State| state.engine.is_any_working();
        loop {
            self.until(Duration::MAX, is_working).await;
            tokio::time::sleep(DELAY).await;
            if !is_working(&self.state()) {
                continue;
            }
            let mut command = std::process::Command::new(STAY_AWAKE[0]);
            let path = self
                .state()
                .environments
                .values()
                .find_map(|environment| environment.variables().remove("PATH"));
            sys::detach(&mut command)
                .args(&STAY_AWAKE[1..])
                .env_clear()
                .envs(environment::bare())
                .envs(path.map(|path| ("PATH", path)));
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            // A machine without the program has no idle sleep to speak of.
            let _holder = self
                .config()
                .is_ok_and(|config| config.keeps_awake())
                .then(|| tokio::process::Command::from(command).spawn());
            while is_working(&self.state()) {
                self.until(Duration::MAX, |state| !is_working(state)).await;
                tokio::time::sleep(DELAY).await;
            }
        }
    }
}
