//! Files: those that come with messages, and those on the host's machine.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::calls::real_dir;
use super::threads::ThreadPath;
use crate::browse;
use crate::host::{Host, blocking};
use abide_api::UploadId;
use abide_core::problem::{Code, Result};

/// Stores a file, for a message to name within a day.
#[utoipa::path(
    post, path = "/api/uploads", request_body(content = [u8], content_type = "application/octet-stream"),
    responses((status = OK, body = UploadId))
)]
pub async fn upload(State(host): State<Arc<Host>>, body: Body) -> Result<Json<UploadId>> {
    let (mut upload, mut chunks) = (host.attachments().upload()?, body.into_data_stream());
    while let Some(chunk) = chunks.next().await {
        upload.write(&chunk.map_err(|error| Code::Invalid.problem(error, "upload the file again"))?)?;
    }
    Ok(Json(UploadId { id: upload.finish()? }))
}

/// The content of a message's attachment.
#[utoipa::path(
    get, path = "/api/threads/{id}/attachments/{attachment}/{name}",
    params(ThreadPath, ("attachment" = String, Path), ("name" = String, Path)),
    responses((status = OK, content_type = "application/octet-stream", body = [u8]))
)]
pub async fn attachment(
    State(host): State<Arc<Host>>,
    Path((id, attachment, name)): Path<(String, String, String)>,
) -> Result<impl IntoResponse> {
    let (_, id) = host.thread(&id).await?;
    let bytes = blocking(move || host.attachments().content(&id, &attachment, &name)).await?;
    // Anything else could be a page, which a blob's address would give this origin's rights.
    let image = infer::get(&bytes).filter(|kind| kind.matcher_type() == infer::MatcherType::Image);
    Ok(([(CONTENT_TYPE, image.map_or("application/octet-stream", |kind| kind.mime_type()))], bytes))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FolderQuery {
    /// By default the user's home directory.
    path: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Folder {
    path: String,
    parent: Option<String>,
    folders: Vec<String>,
}

/// A folder on the host's machine, and the folders in it.
#[utoipa::path(get, path = "/api/folders", params(FolderQuery), responses((status = OK, body = Folder)))]
pub async fn folders(Query(query): Query<FolderQuery>) -> Result<Json<Folder>> {
    blocking(move || {
        let path = real_dir(query.path.as_deref().unwrap_or("~"))?;
        let folders = browse::folders(path.as_ref()).map_err(|error| {
            Code::Invalid.problem(format!("cannot list {path}: {error}"), "choose another folder")
        })?;
        let parent = std::path::Path::new(&path).parent().map(|parent| parent.display().to_string());
        Ok(Json(Folder { path, parent, folders }))
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FileQuery {
    dir: String,
    /// A part of the path, in any letter case.
    #[serde(default)]
    q: String,
}

#[derive(Serialize, ToSchema)]
pub struct FileList {
    /// Paths from the directory, best first.
    files: Vec<String>,
}

/// Files under a directory, less those that git ignores.
#[utoipa::path(get, path = "/api/files", params(FileQuery), responses((status = OK, body = FileList)))]
pub async fn files(Query(FileQuery { dir, q }): Query<FileQuery>) -> Result<Json<FileList>> {
    blocking(move || Ok(Json(FileList { files: browse::files(real_dir(&dir)?.as_ref(), &q) }))).await
}
