//! Carries one kind of a thread's things from one machine to another. Only what the receiver lacks is sent.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use abide_core::problem::{Problem, Result};
use abide_machine::{
    FindSnapshotStore, FolderKind, GitDir, ListCommits, ListSnapshots, ListThreadFiles, Machine, PackCommits,
    PackCopies, PackSnapshots, PackThreadFiles, Packed, Parcel, Preparation, ReceiveParcel, Request,
    ThreadFolder, Trunk, UnpackCommits, UnpackSnapshots, UnpackThreadFiles,
};
use tokio::io::{AsyncReadExt, BufReader};

const BUFFER_BYTES: usize = 64 << 10;
const MAX_RECEIPT_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub from: &'a Arc<dyn Machine>,
    pub to: &'a Arc<dyn Machine>,
}

/// Some commits, and the repositories at the two ends of their way.
pub struct Commits {
    pub from: GitDir,
    pub to: GitDir,
    pub wanted: Vec<String>,
    pub trunk: Option<Trunk>,
}

impl Route<'_> {
    fn goes_nowhere(self) -> bool {
        self.from.id() == self.to.id()
    }

    pub async fn carry_files(self, kind: FolderKind, thread: &str) -> Result<()> {
        if self.goes_nowhere() {
            return Ok(());
        }
        let folder = ThreadFolder { kind, thread: thread.into() };
        let known = self.to.ask(ListThreadFiles(folder.clone())).await?;
        match self.pass(PackThreadFiles { folder: folder.clone(), known }).await? {
            Some(parcel) => self.to.ask(UnpackThreadFiles { folder, parcel }).await,
            None => Ok(()),
        }
    }

    /// Carries the files that a project's `copy` names.
    pub async fn carry_copies(self, preparation: Preparation, thread: &str) -> Result<()> {
        let folder = ThreadFolder { kind: FolderKind::Copies, thread: thread.into() };
        match self.pass(PackCopies(preparation)).await? {
            Some(parcel) => self.to.ask(UnpackThreadFiles { folder, parcel }).await,
            None => Ok(()),
        }
    }

    pub async fn carry_snapshots(self, thread: &str) -> Result<()> {
        if self.goes_nowhere() {
            return Ok(());
        }
        let Some(store) = self.from.ask(FindSnapshotStore(thread.into())).await? else { return Ok(()) };
        let known = self.to.ask(ListSnapshots(store.clone())).await?;
        match self.pass(PackSnapshots { thread: thread.into(), store: store.clone(), known }).await? {
            Some(parcel) => self.to.ask(UnpackSnapshots { thread: thread.into(), store, parcel }).await,
            None => Ok(()),
        }
    }

    pub async fn carry_commits(self, Commits { from, to, mut wanted, trunk }: Commits) -> Result<()> {
        if self.goes_nowhere() {
            return Ok(());
        }
        wanted.extend(trunk.iter().map(|trunk| trunk.commit.clone()));
        let known = self.to.ask(ListCommits { repository: to.clone(), candidates: wanted.clone() }).await?;
        wanted.retain(|commit| !known.contains(commit));
        let mut parcel = None;
        if !wanted.is_empty() {
            parcel = self.pass(PackCommits { repository: from, wanted, known }).await?;
        }
        self.to.ask(UnpackCommits { repository: to, parcel, is_suspect: self.to.is_local(), trunk }).await
    }

    /// Has one machine pack a parcel, and passes that to the other. It is `None` if it would be empty.
    async fn pass(self, pack: impl Request<Reply = Packed>) -> Result<Option<Parcel>> {
        let (Packed { bytes }, source) = self.from.open(pack).await?;
        if bytes == 0 {
            return Ok(None);
        }
        let (parcel, sink) = self.to.open(ReceiveParcel { bytes }).await?;
        let (Some(source), Some(mut sink)) = (source, sink) else {
            return Err(io::Error::from(ErrorKind::NotConnected).into());
        };
        let passing = async {
            let mut source = BufReader::with_capacity(BUFFER_BYTES, source.take(bytes));
            if tokio::io::copy_buf(&mut source, &mut sink).await? < bytes {
                return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
            }
            let mut receipt = Vec::new();
            sink.take(MAX_RECEIPT_BYTES).read_to_end(&mut receipt).await?;
            let received: Result<()> = serde_json::from_slice(&receipt).map_err(io::Error::from)?;
            received.map_err(|problem| Problem {
                message: format!("on {}, {problem}", self.to.name()),
                ..problem
            })
        };
        tokio::select! {
            biased;
            problem = self.from.until_lost() => Err(problem),
            problem = self.to.until_lost() => Err(problem),
            passed = passing => passed.map(|()| Some(parcel)),
        }
    }
}
