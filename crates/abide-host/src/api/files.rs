//! Files: those that come with messages, and those on a machine.

use std::sync::Arc;

use abide_api::{FileList, UploadId};
use abide_core::model::LOCAL;
use abide_core::problem::Code;
use abide_machine::{FindFiles, Folders, ListFolders};
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::errors::ApiResult;
use super::params::ThreadPath;
use crate::blocking::blocking;
use crate::host::Host;

/// Stores a file, for a message to name within a day.
#[utoipa::path(
    post, path = "/api/uploads", request_body(content = [u8], content_type = "application/octet-stream"),
    responses((status = OK, body = UploadId))
)]
pub async fn upload(State(host): State<Arc<Host>>, body: Body) -> ApiResult<Json<UploadId>> {
    let mut upload = blocking(move || host.attachments.begin_upload()).await?;
    let mut chunks = body.into_data_stream();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| Code::Invalid.problem(error, "upload the file again"))?;
        let written = blocking(move || {
            upload.write(&chunk)?;
            Ok(upload)
        });
        upload = written.await?;
    }
    Ok(Json(UploadId { id: blocking(move || upload.finish()).await? }))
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
) -> ApiResult<impl IntoResponse> {
    let (_, thread) = host.store.find(id).await?;
    let bytes = blocking(move || host.attachments.content(&thread.id, &attachment, &name)).await?;
    // Anything but an image could be a page, and a blob's address would give that this origin's rights.
    let image = infer::get(&bytes).filter(|kind| kind.matcher_type() == infer::MatcherType::Image);
    Ok(([(CONTENT_TYPE, image.map_or("application/octet-stream", |kind| kind.mime_type()))], bytes))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FolderQuery {
    /// By default the user's home directory.
    path: Option<String>,
    /// By default `local`.
    machine: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Folder {
    path: String,
    parent: Option<String>,
    folders: Vec<String>,
    /// The machine that a new thread in this folder runs on, unless another is named.
    usual_machine: String,
}

/// A folder on a machine, and the folders in it.
#[utoipa::path(get, path = "/api/folders", params(FolderQuery), responses((status = OK, body = Folder)))]
pub async fn folders(
    State(host): State<Arc<Host>>,
    Query(query): Query<FolderQuery>,
) -> ApiResult<Json<Folder>> {
    let machine = host.machines.named(query.machine.as_deref().unwrap_or(LOCAL)).await?;
    let Folders { path, names } = machine.ask(ListFolders(query.path.unwrap_or("~".into()))).await?;
    let parent = std::path::Path::new(&path).parent().map(|parent| parent.display().to_string());
    let config = host.config.last_good().await?;
    let usual_machine =
        if machine.is_local() { config.usual_machine(path.as_ref()) } else { machine.name() }.into();
    Ok(Json(Folder { path, parent, folders: names, usual_machine }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FileQuery {
    dir: String,
    /// A part of the path, in any letter case.
    #[serde(default)]
    q: String,
    /// By default `local`.
    machine: Option<String>,
    /// Instead of `machine`, a thread whose machine is meant. In a cluster, each has its own.
    thread: Option<String>,
}

/// Files under a directory, less those that git ignores.
#[utoipa::path(get, path = "/api/files", params(FileQuery), responses((status = OK, body = FileList)))]
pub async fn files(
    State(host): State<Arc<Host>>,
    Query(query): Query<FileQuery>,
) -> ApiResult<Json<FileList>> {
    let machine = match query.thread {
        Some(thread) => host.machines.of(&host.store.find(thread).await?.1).await?,
        None => host.machines.named(query.machine.as_deref().unwrap_or(LOCAL)).await?,
    };
    let files = machine.ask(FindFiles { dir: query.dir, text: query.q }).await?;
    Ok(Json(FileList { files }))
}
