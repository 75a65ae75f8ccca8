// Which version of each file a diff shows. The host refuses to commit any other.

import type { FileChange } from "../api/types";

/** The host's version for a file that is not there. */
const DELETED = "deleted";

/** By path. A renamed file's old path counts as deleted. */
function versionsIn(files: FileChange[]): Map<string, string> {
  const versions = new Map<string, string>();
  for (const { old_path } of files) {
    if (old_path) versions.set(old_path, DELETED);
  }
  for (const { path, version } of files) versions.set(path, version);
  return versions;
}

/** Each of `chosen` as the user saw it: in the diff that they reviewed, or else in the list that they chose from. */
export function versionsSeen(chosen: FileChange[], reviewed: FileChange[]): Map<string, string> {
  const seen = versionsIn(chosen);
  for (const [path, version] of versionsIn(reviewed)) {
    if (seen.has(path)) seen.set(path, version);
  }
  return seen;
}

/** The paths in `shown` that `files` has in another version, or no longer has. */
export function changedSince(shown: Map<string, string>, files: FileChange[]): string[] {
  const current = versionsIn(files);
  return [...shown.keys()].filter((path) => current.get(path) !== shown.get(path));
}
