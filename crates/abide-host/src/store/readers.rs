//! The connections that read the journal.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use abide_core::model::Time;
use abide_core::problem::Result;
use abide_engine::{Shared, Views};
use abide_journal::ReadConnection;
use tokio::sync::Semaphore;

use crate::blocking::blocking;

/// This is enough that a few slow searches hold up no other read.
const MAX_AT_ONCE: usize = 16;
/// Each connection has a cache of its own, so few are kept for later.
const MAX_IDLE: usize = 2;

pub struct Readers {
    journal: PathBuf,
    shared: Arc<Shared>,
    idle: Mutex<Vec<ReadConnection>>,
    turns: Arc<Semaphore>,
}

impl Readers {
    pub fn new(journal: PathBuf, shared: Arc<Shared>) -> Self {
        Self { journal, shared, idle: Mutex::default(), turns: Arc::new(Semaphore::new(MAX_AT_ONCE)) }
    }

    pub async fn read<T: Send + 'static>(
        self: Arc<Self>,
        now: Time,
        read: impl FnOnce(Views) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = Arc::clone(&self.turns).acquire_owned().await;
        blocking(move || {
            let _turn = turn;
            let mut connection = self.take_connection()?;
            let result = connection.read(|reader| read(Views { reader, now, shared: &self.shared }))?;
            self.put_back(connection);
            self.shared.wait_until_requests_are_flushed();
            result
        })
        .await
    }

    fn idle(&self) -> MutexGuard<'_, Vec<ReadConnection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_connection(&self) -> Result<ReadConnection> {
        let idle = self.idle().pop();
        match idle {
            Some(connection) => Ok(connection),
            None => Ok(ReadConnection::open(&self.journal)?),
        }
    }

    fn put_back(&self, connection: ReadConnection) {
        let mut idle = self.idle();
        if idle.len() < MAX_IDLE {
            idle.push(connection);
        }
    }
}
