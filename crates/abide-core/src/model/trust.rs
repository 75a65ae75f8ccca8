//! Code that an agent would load from the folder that it works in.

/// One hook, plugin or MCP server of a folder's own, or a setting that can start a program.
#[derive(Clone, Debug, PartialEq)]
pub struct FolderCode {
    /// One line that says where it is and what it runs.
    pub description: String,
    /// Changes whenever it does. Trust is given to digests, so changed code is asked about again.
    pub digest: String,
}
