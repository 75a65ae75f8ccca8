//! Claude Code's names for our modes.

pub(super) const BYPASS: &str = "bypassPermissions";
const MODES: [(&str, &str); 3] = [("ask", "default"), ("edits", "acceptEdits"), ("full", BYPASS)];

pub(super) fn its_mode(ours: &str) -> &str {
    MODES.iter().find(|(mode, _)| *mode == ours).map_or(ours, |(_, its)| its)
}

pub(super) fn our_mode(its: &str) -> &str {
    MODES.iter().find(|(_, mode)| *mode == its).map_or(its, |(ours, _)| ours)
}
