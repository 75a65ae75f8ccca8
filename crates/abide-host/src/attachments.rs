//! Attached files. An upload waits under its digest. When a message names it, it is linked into the thread's own
//! directory, which that thread's agent may read. Everything here blocks.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use abide_api::Uploaded;
use abide_core::model::{Attachment, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS};
use abide_core::problem::{Code, Result};
use abide_core::{Refusal, Thread};
use abide_machine::files_under;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

const UPLOAD_LIFE: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone)]
pub struct Attachments {
    pub dir: PathBuf,
}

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

    /// Returns the upload's id.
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
        self.dir.join("uploads")
    }

    /// They are laid out in the same way on every machine. On another, only their paths are of any use.
    pub fn on_machine_of(&self, thread: &Thread) -> Self {
        match &thread.placement {
            Some(placement) => Self { dir: Path::new(&placement.home).join("attachments") },
            None => self.clone(),
        }
    }

    pub fn dir_of(&self, thread: &str) -> PathBuf {
        self.dir.join(thread)
    }

    /// Files with the same content share this directory, each under its own name.
    fn dir_of_content(&self, thread: &str, id: &str) -> PathBuf {
        self.dir_of(thread).join(id.get(..12).unwrap_or_default())
    }

    pub fn path(&self, thread: &str, attachment: &Attachment) -> PathBuf {
        self.dir_of_content(thread, &attachment.id).join(&attachment.name)
    }

    pub fn begin_upload(&self) -> Result<Upload> {
        fs::create_dir_all(self.uploads())?;
        for old in files_under(&self.uploads(), 1) {
            let is_expired = |about: fs::Metadata| Some(about.modified().ok()?.elapsed().ok()? > UPLOAD_LIFE);
            if old.metadata().ok().and_then(is_expired) == Some(true) {
                // Another upload may be removing it too.
                let _ = fs::remove_file(old);
            }
        }
        Ok(Upload { file: NamedTempFile::new_in(self.uploads())?, digest: Sha256::new(), bytes: 0 })
    }

    pub fn content(&self, thread: &str, id: &str, name: &str) -> Result<Vec<u8>> {
        if is_digest(id)
            && is_file_name(name)
            && let Ok(content) = fs::read(self.dir_of_content(thread, id).join(name))
        {
            return Ok(content);
        }
        Err(Code::NotFound
            .problem("the thread has no such attachment", "fetch the thread to see its attachments"))
    }

    /// Gives these uploads to a thread, durably.
    pub fn attach_all(&self, thread: &str, uploads: &[Uploaded]) -> Result<Vec<Attachment>> {
        if uploads.len() > MAX_ATTACHMENTS {
            return Err(Refusal::TooManyAttachments.into());
        }
        uploads.iter().map(|upload| self.attach(thread, &upload.id, &upload.name)).collect()
    }

    /// For an image that has no name, and is known by its `number` in its message.
    pub fn attach_image(&self, thread: &str, number: usize, bytes: &[u8]) -> Result<Attachment> {
        let mut upload = self.begin_upload()?;
        upload.write(bytes)?;
        let extension = infer::get(bytes).map_or("bin", |kind| kind.extension());
        self.attach(thread, &upload.finish()?, &format!("image-{number}.{extension}"))
    }

    fn attach(&self, thread: &str, id: &str, name: &str) -> Result<Attachment> {
        let upload = self.uploads().join(id);
        if !is_digest(id) || !upload.is_file() {
            return Err(Code::NotFound.problem(format!("there is no upload {id:?}"), "upload the file again"));
        }
        if !is_file_name(name) {
            let message = format!("{name:?} is not a file's name");
            return Err(Code::Invalid.problem(message, "give a name with no directory"));
        }
        let media_type =
            infer::get_from_path(&upload)?.map_or("application/octet-stream", |kind| kind.mime_type());
        let bytes = upload.metadata()?.len();
        let attachment =
            Attachment { id: id.into(), name: name.into(), media_type: media_type.into(), bytes };

        self.link(&upload, thread, &attachment)?;
        Ok(attachment)
    }

    /// Gives one thread's attachments to another too. One that the user has removed by hand is passed over.
    pub fn share(&self, from: &str, to: &str, attachments: &[Attachment]) -> Result<()> {
        for attachment in attachments {
            let original = self.path(from, attachment);
            if original.exists() {
                self.link(&original, to, attachment)?;
            }
        }
        Ok(())
    }

    fn link(&self, file: &Path, thread: &str, attachment: &Attachment) -> io::Result<()> {
        let path = self.path(thread, attachment);
        if path.exists() {
            return Ok(());
        }
        let content_dir = self.dir_of_content(thread, &attachment.id);
        fs::create_dir_all(&content_dir)?;
        match fs::hard_link(file, &path) {
            // The same call may be being made twice at once.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            linked => linked?,
        }
        for dir in [&content_dir, &self.dir_of(thread), &self.dir] {
            File::open(dir)?.sync_all()?;
        }
        Ok(())
    }

    /// Removes a thread's attachments, and the uploads that they came from, which would otherwise stay for a day.
    pub fn remove_all_of(&self, thread: &str) -> io::Result<()> {
        for upload in files_under(&self.uploads(), 1) {
            let id = upload.file_name().unwrap_or_default().to_string_lossy();
            if is_digest(&id) && self.dir_of_content(thread, &id).exists() {
                fs::remove_file(&upload)?;
            }
        }
        match fs::remove_dir_all(self.dir_of(thread)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }
}

fn is_digest(id: &str) -> bool {
    id.len() == 64 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_file_name(name: &str) -> bool {
    Path::new(name).file_name() == Some(name.as_ref())
        && name.len() <= 255
        && !name.contains(char::is_control)
}
