//! What the host keeps in memory about forges: whose credentials to use, and how often it may ask.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use abide_agents::Variables;
use abide_forge::{Forge, ForgeKind};
use abide_journal::ThreadNumber;
use tokio::sync::broadcast;
use tokio::time::Instant;

/// The oldest threads get their agent's environment again, or the login shell's.
const MAX_ENVIRONMENTS: usize = 200;

/// GitHub allows 5,000 requests an hour. One in 12 s and a burst of 180 come to 480 in any hour.
const REQUEST_GAP: Duration = Duration::from_secs(12);
const BURST: u32 = 180;

pub struct Forges {
    environments: Mutex<BTreeMap<ThreadNumber, Variables>>,
    allowance: Mutex<Allowance>,
    /// One thread polls GitHub at a time, so that each knows what those before it have spent.
    turn: tokio::sync::Mutex<()>,
    commits: broadcast::Sender<ThreadNumber>,
}

/// All threads share one, since GitHub counts by user.
struct Allowance {
    /// When the requests that have been made will all have been earned.
    earned_at: Instant,
}

impl Default for Forges {
    fn default() -> Self {
        Self {
            environments: Mutex::default(),
            allowance: Mutex::new(Allowance { earned_at: Instant::now() }),
            turn: tokio::sync::Mutex::default(),
            commits: broadcast::Sender::new(16),
        }
    }
}

impl Forges {
    /// Whoever last asked for a push has the ssh agent and the sign-in that work.
    pub fn keep_environment(&self, number: ThreadNumber, variables: Variables) {
        let mut environments = lock(&self.environments);
        if environments.len() >= MAX_ENVIRONMENTS {
            environments.pop_first();
        }
        environments.insert(number, variables);
    }

    pub fn environment(&self, number: ThreadNumber) -> Option<Variables> {
        lock(&self.environments).get(&number).cloned()
    }

    /// Runs a poll's requests, once the forge may be polled. What the user asks for does not wait.
    pub async fn within_allowance<T>(&self, forge: &Forge, requests: impl Future<Output = T>) -> T {
        if forge.kind() != ForgeKind::Github {
            return requests.await;
        }
        let _turn = self.turn.lock().await;
        let wait = lock(&self.allowance).wait(Instant::now());
        tokio::time::sleep(wait).await;
        let outcome = requests.await;
        lock(&self.allowance).spend(forge.take_request_count(), Instant::now());
        outcome
    }

    /// The user has committed on the thread's branch, which no event says.
    pub fn note_commit(&self, number: ThreadNumber) {
        // Nobody listens unless some pull request is followed.
        let _ = self.commits.send(number);
    }

    pub async fn until_commit(&self, number: ThreadNumber) {
        let mut commits = self.commits.subscribe();
        while commits.recv().await.is_ok_and(|committed| committed != number) {}
    }
}

impl Allowance {
    fn spend(&mut self, count: u32, now: Instant) {
        self.earned_at = self.earned_at.max(now) + count * REQUEST_GAP;
    }

    fn wait(&self, now: Instant) -> Duration {
        self.earned_at.saturating_duration_since(now + BURST * REQUEST_GAP)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn polls_that_all_find_changes_use_under_a_tenth_of_githubs_hour() {
    const REQUESTS_PER_POLL: u32 = 6;
    let began = Instant::now();
    let mut allowance = Allowance { earned_at: began };
    let mut now = began;
    let mut requests = 0;
    while now < began + Duration::from_secs(3600) {
        allowance.spend(REQUESTS_PER_POLL, now);
        requests += REQUESTS_PER_POLL;
        now += allowance.wait(now);
    }
    assert!((400..500).contains(&requests), "{requests}");
}
