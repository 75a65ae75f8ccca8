import { useState } from "react";
import useSWR from "swr";
import { api, reply } from "../api/client";
import type { FileChange, Thread } from "../api/types";
import { Dialog } from "../ui/Dialog";
import { count } from "../ui/format";
import { matches, SHORTCUTS } from "../ui/shortcuts";
import { inform } from "../ui/Toasts";
import { Trouble } from "../ui/Trouble";
import { FileName } from "./FileRows";
import { loadChanges } from "./span";

const STEP_FILES = 200;

interface Props {
  thread: Thread;
  /** The files in the panel. Other uncommitted ones may be the user's own work, and start unticked. */
  reviewed: FileChange[];
  onCommitted(): void;
  onClose(): void;
}

const namesOf = ({ path, old_path }: FileChange) => (old_path ? [path, old_path] : [path]);

export function Commit({ thread: { id, branch }, reviewed, onCommitted, onClose }: Props) {
  // A key of its own each time, so that an earlier list never shows.
  const [openedAt] = useState(Date.now);
  const { data, error } = useSWR(["uncommitted", id, openedAt], () => loadChanges(id, { of: "uncommitted" }));
  const [ticked, setTicked] = useState(() => new Set(reviewed.flatMap(namesOf)));
  const [listed, setListed] = useState(STEP_FILES);
  const [message, setMessage] = useState("");
  const [progress, setProgress] = useState<{ isBusy?: boolean; error?: unknown }>({});

  const files = data?.files ?? [];
  const chosen = files.filter(({ path }) => ticked.has(path));
  const isReady = chosen.length > 0 && message.trim() !== "" && !progress.isBusy;
  const commit = async () => {
    setProgress({ isBusy: true });
    try {
      const body = { message, paths: chosen.flatMap(namesOf) };
      const { commit } = await reply(
        api.POST("/api/threads/{id}/commit", { params: { path: { id } }, body }),
      );
      inform(`Committed ${count(chosen.length, "file")} as \`${commit.slice(0, 7)}\`.`);
      onCommitted();
      onClose();
    } catch (error) {
      setProgress({ error });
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
