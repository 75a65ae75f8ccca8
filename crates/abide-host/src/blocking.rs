//! Work that would hold up the thread that the host's tasks share.

use abide_core::problem::Result;

/// Does `work` on another thread. It goes on to its end even if the future is dropped.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::from)?
}
