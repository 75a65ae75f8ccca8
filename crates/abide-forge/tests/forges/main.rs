//! The same cases on the real Gitea, and on the real `gh` with a stand-in for GitHub.
//!
//! Gitea takes a second or two to start and to take a push, so each case covers one subject from end to end.

mod both;
mod gitea;
mod github;
mod programs;
mod project;
