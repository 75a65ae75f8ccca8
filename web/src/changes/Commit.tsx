import { useState } from "react";
import useSWRImmutable from "swr/immutable";
import { api, Refusal, reply } from "../api/client";
import type { FileChange, Schemas, Thread } from "../api/types";
import { reloadBranchStatus } from "../branch/status";
import { forgetTyped, useTyped } from "../thread/typed";
import { COMMIT_KEY } from "../thread/typedKeys";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { matches, SHORTCUTS } from "../ui/shortcuts";
import { inform } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";
import { FileName } from "./FileRows";
import { loadChanges } from "./span";
import { changedSince, versionsSeen } from "./versions";

const STEP_FILES = 200;

/** A commit that was not made, since some of its files are no longer as the user saw them. */
export interface OutdatedCommit {
  changedPaths: string[];
  ticked: ReadonlySet<string>;
  uncommitted: Schemas["Changes"];
}

interface Props {
  thread: Thread;
  /** The panel's files when the dialog opened. Other uncommitted ones may be the user's own work, and start unticked. */
  reviewed: FileChange[];
  /** The ticks of an earlier try, if there was one. */
  tickedBefore?: ReadonlySet<string>;
  onCommitted?(): void;
  onOutdated(commit: OutdatedCommit): void;
  onClose(): void;
}

const namesOf = ({ path, old_path }: FileChange) => (old_path ? [path, old_path] : [path]);

export function Commit({ thread, reviewed, tickedBefore, onCommitted, onOutdated, onClose }: Props) {
  const { id, branch } = thread;
  const loadUncommitted = () => loadChanges(id, { of: "uncommitted" });
  // A key of its own each time, so that an earlier list never shows.
  const [openedAt] = useState(Date.now);
  const { data, error } = useSWRImmutable(["uncommitted", id, openedAt], loadUncommitted);
  const [ticked, setTicked] = useState(() => tickedBefore ?? new Set(reviewed.flatMap(namesOf)));
  const [listed, setListed] = useState(STEP_FILES);
  const [message, setMessage] = useTyped(id, COMMIT_KEY, "", (message) => message);
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});

  const files = data?.files ?? [];
  const chosen = files.filter(({ path }) => ticked.has(path));
  const isReady = chosen.length > 0 && message.trim() !== "" && !progress.isBusy;
  /** The host refuses with one code for a hook, a merge and a changed file, so the files are read to tell which. */
  const handleFailure = async (error: unknown, shown: Map<string, string>) => {
    if (error instanceof Refusal) {
      // If they cannot be read, the refusal's own words have to do.
      const uncommitted = await loadUncommitted().catch(() => undefined);
      const changedPaths = uncommitted ? changedSince(shown, uncommitted.files) : [];
      if (uncommitted && changedPaths.length > 0) {
        onOutdated({ changedPaths, ticked, uncommitted });
        return;
      }
    }
    setProgress({ error });
  };
  const commit = async () => {
    setProgress({ isBusy: true });
    const shown = versionsSeen(chosen, reviewed);
    try {
      const body = { message, paths: [...shown.keys()], shown: Object.fromEntries(shown) };
      const { commit } = await reply(
        api.POST("/api/threads/{id}/commit", { params: { path: { id } }, body }),
      );
      inform(`Committed ${count(chosen.length, "file")} as \`${commit.slice(0, 7)}\`.`);
      forgetTyped(id, COMMIT_KEY);
      reloadBranchStatus(id);
      onCommitted?.();
      onClose();
    } catch (error) {
      await handleFailure(error, shown);
    }
  };
  const tick = (path: string) => {
    const next = new Set(ticked);
    if (!next.delete(path)) next.add(path);
    setTicked(next);
  };
  const hasAll = chosen.length === files.length;
  return (
    <Dialog title={branch ? `Commit to ${branch}` : "Commit"} onClose={onClose}>
      <textarea
        aria-label="Commit message"
        placeholder="What it changes, and why"
        rows={3}
        value={message}
        onChange={(event) => setMessage(event.target.value)}
        onKeyDown={(event) => isReady && matches(event.nativeEvent, SHORTCUTS.allow) && commit()}
      />
      {data && files.length === 0 && <p className="muted">Everything is committed already.</p>}
      <ul className="card list to-commit" aria-label="Uncommitted files">
        {files.slice(0, listed).map((file) => (
          <li key={file.path}>
            <label>
              <input type="checkbox" checked={ticked.has(file.path)} onChange={() => tick(file.path)} />
              <FileName file={file} />
            </label>
          </li>
        ))}
        {files.length > listed && (
          <li>
            <button type="button" className="picker" onClick={() => setListed(listed + STEP_FILES)}>
              Show more of the {count(files.length, "file")}
            </button>
          </li>
        )}
      </ul>
      <Trouble error={progress.error ?? error} />
      <div className="buttons">
        {files.length > 1 && (
          <button
            type="button"
            className="button"
            onClick={() => setTicked(new Set(hasAll ? [] : files.flatMap(namesOf)))}
          >
            {hasAll ? "Select none" : "Select all"}
          </button>
        )}
        <button type="button" className="button primary" disabled={!isReady} onClick={commit}>
          {progress.isBusy ? "Committing…" : `Commit ${count(chosen.length, "file")}`}
        </button>
      </div>
    </Dialog>
  );
}
