//! The database of an agent that keeps its sessions in one. It is only ever read.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abide_agents::{Database, HistoryFormat};
use abide_core::model::Time;
use rusqlite::{Connection, OpenFlags, OptionalExtension, params};

const BUSY_PATIENCE: Duration = Duration::from_secs(5);

pub struct AgentDatabase {
    pub path: PathBuf,
    queries: Database,
    connection: Connection,
}

pub struct StoredSession {
    pub id: String,
    pub title: String,
    pub dir: String,
    pub began_at: Time,
    pub updated_at: Time,
}

impl AgentDatabase {
    /// It is `None` if the agent keeps transcripts, or has no database yet.
    pub fn open(format: HistoryFormat, agent_home: &Path) -> io::Result<Option<Self>> {
        let Some(queries) = format.database else { return Ok(None) };
        let path = agent_home.join(queries.file);
        if !path.is_file() {
            return Ok(None);
        }
        let opened = Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY);
        let connection = opened.map_err(|error| unreadable(&path, error))?;
        connection.busy_timeout(BUSY_PATIENCE).map_err(|error| unreadable(&path, error))?;
        Ok(Some(Self { path, queries, connection }))
    }

    /// All the sessions that the user began, or `only` the one with that id.
    pub fn sessions(&self, only: Option<&str>) -> io::Result<Vec<StoredSession>> {
        self.query(|connection| {
            let mut statement = connection.prepare(self.queries.sessions)?;
            let rows = statement.query_map([only], |row| {
                Ok(StoredSession {
                    id: row.get(0)?,
                    title: row.get(1)?,
                    dir: row.get(2)?,
                    began_at: Time(row.get(3)?),
                    updated_at: Time(row.get(4)?),
                })
            })?;
            rows.collect()
        })
    }

    /// It is `None` if there is no such session.
    pub fn size(&self, id: &str) -> io::Result<Option<u64>> {
        self.query(|connection| {
            let size =
                connection.prepare_cached(self.queries.size)?.query_row([id], |row| row.get::<_, f64>(0));
            Ok(size.optional()?.map(|size| size as u64))
        })
    }

    pub fn family(&self, id: &str) -> io::Result<Vec<String>> {
        self.query(|connection| {
            connection.prepare(self.queries.family)?.query_map([id], |row| row.get(0))?.collect()
        })
    }

    pub fn with_lines_after(
        &self,
        id: &str,
        last_line: Option<&str>,
        take: impl FnOnce(&mut dyn Iterator<Item = io::Result<String>>) -> io::Result<()>,
    ) -> io::Result<()> {
        self.query(|connection| {
            let mut statement = connection.prepare(self.queries.lines)?;
            let rows = statement.query_map(params![id, last_line], |row| row.get(0))?;
            Ok(take(&mut rows.map(|row| row.map_err(|error| unreadable(&self.path, error)))))
        })?
    }

    fn query<T>(&self, run: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        run(&self.connection).map_err(|error| unreadable(&self.path, error))
    }
}

fn unreadable(path: &Path, error: rusqlite::Error) -> io::Error {
    io::Error::other(format!("cannot read {}: {error}", path.display()))
}
