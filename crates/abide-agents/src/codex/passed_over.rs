//! The notifications and items that are known, and of no use to abide. `coverage.toml` has the reason for each.

/// How the names of those notifications start.
const NOTIFICATIONS: &[&str] = &[
    "account/login/completed",
    "account/updated",
    "app/list/updated",
    "command/exec/outputDelta",
    "externalAgentConfig/",
    "fs/changed",
    "fuzzyFileSearch/",
    "item/autoApprovalReview/started",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/fileChange/patchUpdated",
    "item/mcpToolCall/progress",
    "mcpServer/event/stream/notification",
    "mcpServer/oauthLogin/completed",
    "process/",
    "project/changed",
    "remoteControl/status/changed",
    "skills/changed",
    "thread/archived",
    "thread/attachment/updated",
    "thread/closed",
    "thread/compacted",
    "thread/deleted",
    "thread/environment/",
    "thread/name/updated",
    "thread/prediction/updated",
    "thread/project/updated",
    "thread/queue/changed",
    "thread/readState/changed",
    "thread/realtime/",
    "thread/reverted",
    "thread/sample/textDelta",
    "thread/search/partial",
    "thread/section/changed",
    "thread/settings/updated",
    "thread/started",
    "thread/status/changed",
    "thread/unarchived",
    "turn/diff/updated",
    "turn/moderationMetadata",
    "windows",
];

pub(super) const ITEMS: [&str; 2] = ["hookPrompt", "functionCallOutput"];

pub(super) fn has_notification(method: &str) -> bool {
    NOTIFICATIONS.iter().any(|start| method.starts_with(start))
}
