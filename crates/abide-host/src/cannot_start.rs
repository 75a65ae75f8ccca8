//! A launch, and the making of a worktree for it, may fail in a way that only the user can mend.

use abide_core::problem::{Code, Problem};

/// What the thread is paused with. It is `None` for a problem that may pass by itself, such as a full disk.
pub fn explain(problem: &Problem) -> Option<String> {
    if !matches!(problem.code, Code::Setup | Code::Invalid) {
        return None;
    }
    Some(format!("The agent cannot start: {problem}. To go on, {}.", problem.hint))
}
