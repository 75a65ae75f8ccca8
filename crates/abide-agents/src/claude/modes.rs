//! Claude Code's names for our modes. It calls them permission modes.

use abide_core::model::Mode;

pub(super) const PLAN: &str = "plan";
pub(super) const DEFAULT: &str = "default";
pub(super) const ACCEPT_EDITS: &str = "acceptEdits";
pub(super) const BYPASS: &str = "bypassPermissions";

pub(super) fn to_permission_mode(mode: &Mode) -> &str {
    match mode {
        Mode::Plan => PLAN,
        Mode::Ask => DEFAULT,
        Mode::Edits => ACCEPT_EDITS,
        Mode::Full => BYPASS,
        Mode::Own(name) => name,
    }
}

pub(super) fn from_permission_mode(name: &str) -> Mode {
    let common = Mode::COMMON.into_iter().find(|mode| to_permission_mode(mode) == name);
    common.unwrap_or_else(|| Mode::from(name))
}
