//! The web app's files, which need no token.

use std::io::Read;
use std::sync::LazyLock;

use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH, VARY,
};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

use super::errors::ApiResult;
use crate::blocking::blocking;

#[derive(rust_embed::Embed)]
#[folder = "../../web/dist"]
#[allow_missing = true]
struct Files;

/// It changes whenever any of the files does. An open tab that finds it changed loads the app afresh.
pub static VERSION: LazyLock<String> = LazyLock::new(|| {
    let hashes = Files::iter().filter_map(|path| Some(Files::get(&path)?.metadata.sha256_hash()));
    format!("{:.16x}", hashes.fold(Sha256::new(), Sha256::chain_update).finalize())
});

/// Any path that is no file's is one of the app's own addresses.
pub async fn serve(uri: Uri, headers: HeaderMap) -> ApiResult<Response> {
    let path = uri.path().trim_start_matches('/');
    if path.starts_with("api/") {
        return Ok(StatusCode::NOT_FOUND.into_response());
    }
    let name = Files::iter().find(|name| name == path).unwrap_or("index.html".into());
    let Some(file) = Files::get(&name) else { return Ok(StatusCode::NOT_FOUND.into_response()) };

    let tag = format!("W/\"{:.16x}\"", Sha256::digest(file.metadata.sha256_hash()));
    let header_has = |name, part: &str| {
        headers.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(part))
    };
    let about = [
        (CONTENT_TYPE, file.metadata.mimetype().to_owned()),
        (CACHE_CONTROL, "no-cache".into()),
        (VARY, ACCEPT_ENCODING.to_string()),
        (ETAG, tag.clone()),
    ];
    if header_has(IF_NONE_MATCH, &tag) {
        return Ok((StatusCode::NOT_MODIFIED, about).into_response());
    }
    if !header_has(ACCEPT_ENCODING, "gzip") {
        return Ok((about, file.data).into_response());
    }
    let packed = blocking(move || {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(&*file.data, flate2::Compression::default()).read_to_end(&mut packed)?;
        Ok(packed)
    });
    Ok((about, [(CONTENT_ENCODING, "gzip")], packed.await?).into_response())
}
