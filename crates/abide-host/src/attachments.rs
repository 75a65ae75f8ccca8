//! Attached files. An upload waits under its digest, and is linked into a thread's own directory, which
//! that thread's agent may read, when a message names it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use abide_agents::Files;
use abide_core::Refusal;
use abide_core::model::{Attachment, MAX_ATTACHMENT_BYTES};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use abide_core::problem::{Code, Result};

const UPLOAD_LIFE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub struct Attachments(pub PathBuf);

pub struct Upload {
    file: NamedTempFile,
    digest: Sha256,
    bytes: u64,
}

impl Upload {
    pub fn write(&mut self, chunk: &[u8]) -> Result<()> {
        self.bytes += chunk.len() as u64;
        if self.bytes > MAX_ATTACHMENT_BYTES {
            return Err(Refusal::AttachmentTooLarge("the file".into()).into());
        }
        self.digest.update(chunk);
        Ok(self.file.write_all(chunk)?)
    }

    /// Returns its id.
    pub fn finish(self) -> Result<String> {
        let id = format!("{:x}", self.digest.finalize());
        self.file.as_file().sync_data()?;
        let path = self.file.path().with_file_name(&id);
        self.file.persist(path).map_err(io::Error::from)?;
        Ok(id)
    }
}

impl Attachments {
    fn uploads(&self) -> PathBuf {
        self.0.join("uploads")
    }

    pub fn of(&self, thread: &str) -> ThreadFiles {
        ThreadFiles(self.0.join(thread))
    }

    pub fn upload(&self) -> Result<Upload> {
        fs::create_dir_all(self.uploads())?;
        for old in fs::read_dir(self.uploads())?.flatten() {
            if old.metadata()?.modified()?.elapsed().is_ok_and(|age| age > UPLOAD_LIFE) {
                fs::remove_file(old.path())?;
            }
        }
        Ok(Upload { file: NamedTempFile::new_in(self.uploads())?, digest: Sha256::new(), bytes: 0 })
    }

    /// An upload waits for a day, also after a thread has got it.
    pub fn forget_uploads_of(&self, thread: &str) -> io::Result<()> {
        let is_its = |upload: &PathBuf| {
            upload
                .file_name()
                .and_then(|id| id.to_str()?.get(..12))
                .is_some_and(|id| self.of(thread).0.join(id).exists())
        };
        crate::history::files_under(&self.uploads(), 1).filter(is_its).try_for_each(fs::remove_file)
    }

    pub fn content(&self, thread: &str, id: &str, name: &str) -> Result<Vec<u8>> {
        let content = (is_digest(id) && is_name(name))
            .then(|| fs::read(self.of(thread).place(id, name)).ok())
            .flatten();
        content.ok_or_else(|| {
            Code::NotFound
                .problem("the thread has no such attachment", "fetch the thread to see its attachments")
        })
    }

    /// Gives an upload to a thread, durably, under `name`.
    pub fn attach(&self, thread: &str, id: &str, name: &str) -> Result<Attachment> {
        let upload = self.uploads().join(id);
        if !is_digest(id) || !upload.is_file() {
            return Err(Code::NotFound.problem(format!("there is no upload {id:?}"), "upload the file again"));
        }
        if !is_name(name) {
            return Err(Code::Invalid
                .problem(format!("{name:?} is not a file's name"), "give a name with no directory"));
        }
        let media_type =
            infer::get_from_path(&upload)?.map_or("application/octet-stream", |kind| kind.mime_type());
        let attachment = Attachment {
            id: id.into(),
            name: name.into(),
            media_type: media_type.into(),
            bytes: upload.metadata()?.len(),
        };
        let path = self.of(thread).path(&attachment);
        if !path.exists() {
            let dirs: Vec<_> = path.ancestors().skip(1).take(3).collect();
            fs::create_dir_all(dirs[0])?;
            fs::hard_link(upload, &path)?;
            dirs.into_iter().try_for_each(|dir| File::open(dir)?.sync_all())?;
        }
        Ok(attachment)
    }
}

fn is_digest(id: &str) -> bool {
    id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_name(name: &str) -> bool {
    Path::new(name).file_name() == Some(name.as_ref())
        && name.len() <= 255
        && !name.contains(char::is_control)
}

pub struct ThreadFiles(pub PathBuf);

impl ThreadFiles {
    fn place(&self, id: &str, name: &str) -> PathBuf {
        self.0.join(id.get(..12).unwrap_or_default()).join(name)
    }
}

impl Files for ThreadFiles {
    fn path(&self, attachment: &Attachment) -> PathBuf {
        self.place(&attachment.id, &attachment.name)
    }

    fn read(&self, attachment: &Attachment) -> Option<Vec<u8>> {
        fs::read(self.path(attachment)).ok()
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
        Some(existing.canonicalize().ok()?.join(path.strip_prefix(existing).ok()?))
    }

    fn read_text(&self, path: &Path) -> Option<String> {
        crate::folder::read_settings(path)
    }
}
