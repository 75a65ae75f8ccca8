//! A parcel is a file on its way between two machines. It is whole before anything of it is used.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use abide_core::problem::Result;
use serde::{Deserialize, Serialize};

use crate::serving::{LocalStream, MachineHome, Serving, files_under};

/// A parcel that has lain for this long was left by a crash.
const PARCEL_LIFE: Duration = Duration::from_secs(3600);

/// The reply to a request that packs a parcel. The stream beside it holds this many bytes.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    pub bytes: u64,
}

impl Packed {
    pub(super) fn by(
        serving: &Serving,
        pack: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
    ) -> Result<Self> {
        let mut parcel = BufWriter::new(tempfile::tempfile_in(&serving.home.dir)?);
        pack(&mut parcel)?;
        let mut parcel = parcel.into_inner().map_err(io::IntoInnerError::into_error)?;
        parcel.rewind()?;
        let bytes = parcel.metadata()?.len();
        serving.stream.set(Some(LocalStream::File(parcel)));
        Ok(Self { bytes })
    }
}

/// Names a parcel on the machine that has received it.
#[derive(Serialize, Deserialize)]
pub struct Parcel(uuid::Uuid);

impl Parcel {
    fn path(&self, home: &MachineHome) -> PathBuf {
        home.parcels().join(self.0.to_string())
    }

    /// A parcel can be opened only once.
    pub(super) fn open(self, serving: &Serving) -> io::Result<File> {
        let path = self.path(serving.home);
        let file = File::open(&path)?;
        fs::remove_file(path)?;
        Ok(file)
    }
}

/// The parcel's bytes are written to the stream beside the reply. That then gives a `Result<()>` as JSON, and ends.
#[derive(Serialize, Deserialize)]
pub struct ReceiveParcel {
    pub bytes: u64,
}

impl ReceiveParcel {
    pub(crate) fn serve(self, serving: &Serving) -> Result<Parcel> {
        fs::create_dir_all(serving.home.parcels())?;
        for old in files_under(&serving.home.parcels(), 1) {
            let age = old.metadata().and_then(|about| about.modified()).ok().and_then(|at| at.elapsed().ok());
            if age > Some(PARCEL_LIFE) {
                let _ = fs::remove_file(old);
            }
        }

        let parcel = Parcel(uuid::Uuid::new_v4());
        let path = parcel.path(serving.home);
        let file = File::create(&path)?;
        let (ours, theirs) = UnixStream::pair()?;
        std::thread::Builder::new().spawn(move || {
            let received = receive(&ours, self.bytes, file);
            if received.is_err() {
                let _ = fs::remove_file(path);
            }
            // Nobody reads this if the sender has gone.
            let _ = serde_json::to_writer(&ours, &received);
        })?;
        serving.stream.set(Some(LocalStream::Socket(theirs)));
        Ok(parcel)
    }
}

fn receive(stream: &UnixStream, bytes: u64, mut file: File) -> Result<()> {
    let mut stream = stream.take(bytes);
    let written = io::copy(&mut stream, &mut file);
    // The sender learns of a full disk only once it has sent everything.
    io::copy(&mut stream, &mut io::sink())?;
    if written? < bytes {
        return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
    }
    Ok(())
}
