import { ChevronsDownUp, ChevronsUpDown, RotateCw, TriangleAlert, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import useSWR, { mutate as replaceCached } from "swr";
import { Refusal } from "../api/client";
import type { FileChange, Thread } from "../api/types";
import { useIsAway } from "../connection/host";
import { submit } from "../connection/outbox";
import { watched } from "../gestures/arrivals";
import { Stat } from "../text/Stat";
import { visible } from "../text/visible";
import { ThreadLinks } from "../threads/ThreadLinks";
import { count } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { explain } from "../ui/Trouble";
import { Worded } from "../ui/Worded";
import { Commit, type OutdatedCommit } from "./Commit";
import { Comparison } from "./Comparison";
import { changeComments, messageOf, useComments } from "./comments";
import { Files } from "./Files";
import { STEP_LINES } from "./rows";
import { SpanPicker } from "./SpanPicker";
import { loadChanges, type Span, showChanges } from "./span";
import "./changes.css";

/** Characters of the names of files in a warning. */
const MOST_NAMED = 5000;
const NO_FILES: FileChange[] = [];
const UNCOMMITTED: Span = { of: "uncommitted" };

const listOf = (paths: string[]) => visible(paths.join(", ").slice(0, MOST_NAMED));

interface Props {
  thread: Thread;
  span: Span;
  onSend(): void;
}

export function ChangesPanel({ thread, span, onSend }: Props) {
  const { data, error, isValidating, mutate } = useChanges(thread, span);
  const files = data?.files ?? NO_FILES;
  const [shown, setShown] = useState<ReadonlyMap<string, number>>(new Map());
  // Set while the commit's dialog is open. It stays as it was, though the panel may be read again behind the dialog.
  const [reviewed, setReviewed] = useState<FileChange[]>();
  const [outdated, setOutdated] = useState<OutdatedCommit>();
  const comments = useComments(thread.id).filter(({ text }) => text.trim());
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    panel.current?.focus();
    return () => before?.focus({ preventScroll: true });
  }, []);
  const onKeyDown = ({ key, target, defaultPrevented }: KeyboardEvent) => {
    if (key === "Escape" && !defaultPrevented && !(target as Element).closest("dialog, [popover]"))
      showChanges();
  };

  const send = () => {
    const text = messageOf(comments, data?.top === thread.dir ? undefined : data?.top);
    if (!submit({ type: "send", thread: thread.id, draft: { text, files: [] }, steer: false })) return;
    changeComments(thread.id, () => []);
    showChanges();
    onSend();
  };
  const onCommitted = () => {
    setOutdated(undefined);
    mutate();
  };
  /** Shows the files as they are now, with only those open that have changed. */
  const onOutdated = (commit: OutdatedCommit) => {
    const { uncommitted, changedPaths } = commit;
    const changed = new Set(changedPaths);
    replaceCached(changesKey(thread, UNCOMMITTED), uncommitted, { revalidate: false });
    showChanges(UNCOMMITTED);
    setShown(new Map(uncommitted.files.map(({ path }) => [path, changed.has(path) ? STEP_LINES : 0])));
    setOutdated(commit);
    setReviewed(undefined);
  };
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + file[side], 0);
  const noChanges = span.against ? "Their files are the same." : "Nothing has changed.";
  const isCollapsed = files.every(({ path }) => shown.get(path) === 0);
  return (
    <aside className="changes" aria-label="Changes" ref={panel} tabIndex={-1} onKeyDown={onKeyDown}>
      <header>
        <SpanPicker thread={thread} span={span} />
        <small className="grow clip">
          {files.length > 0 && count(files.length, "file")}{" "}
          <Stat added={total("added")} removed={total("removed")} />
        </small>
        {files.length > 1 && (
          <IconButton
            icon={isCollapsed ? ChevronsUpDown : ChevronsDownUp}
            label={isCollapsed ? "Open the files" : "Close all files"}
            onClick={() => setShown(new Map(isCollapsed ? [] : files.map(({ path }) => [path, 0])))}
          />
        )}
        <IconButton icon={RotateCw} label="Refresh" aria-busy={isValidating} onClick={() => mutate()} />
        <IconButton icon={X} label="Close the changes" onClick={() => showChanges()} />
      </header>
      {span.against && <Comparison against={span.against} />}
      {data?.note && (
        <p className="remark">
          <Worded text={data.note} />
        </p>
      )}
      {outdated && (
        <p className="warning-text" role="alert">
          <TriangleAlert />
          <span>
            Nothing was committed, since {listOf(outdated.changedPaths)} changed after you looked. Look again,
            and then commit. Your message is kept.
          </span>
        </p>
      )}
      {data && data.others.length > 0 && (
        <p className="warning-text">
          <TriangleAlert />
          <span>
            Some of this may be the work of <ThreadLinks threads={data.others} />, which worked here
            meanwhile.
          </span>
        </p>
      )}
      {data && data.left_out.length > 0 && (
        <p className="warning-text">
          <TriangleAlert />
          <span>In no diff, as too large or a repository of its own: {listOf(data.left_out)}</span>
        </p>
      )}
      {(error || files.length === 0) && (
        <div className="empty" role="status">
          <p>{error ? <Worded text={explain(error)} /> : data ? noChanges : "Reading the files…"}</p>
          {error instanceof Refusal && error.problem.code === "not_found" && (
            <button type="button" className="button" onClick={() => showChanges(UNCOMMITTED)}>
              Show what is uncommitted
            </button>
          )}
        </div>
      )}
      <Files
        key={`${span.of} ${span.response} ${span.against}`}
        thread={thread.id}
        files={files}
        shown={shown}
        onShow={(path, lines) => setShown(new Map(shown).set(path, lines))}
      />
      {(files.length > 0 || comments.length > 0) && (
        <footer className="buttons" ref={watched}>
          <small className="grow clip">{comments.length === 0 && "A line's number adds a comment."}</small>
          {/* Each diff gets a button of its own, which the gesture guard holds back until that diff can be seen. */}
          {!span.against && (
            <button
              key={files.map(({ version }) => version).join()}
              type="button"
              className="button"
              onClick={() => setReviewed(files)}
            >
              Commit…
            </button>
          )}
          {comments.length > 0 && (
            <button type="button" className="button primary" onClick={send}>
              Send {count(comments.length, "comment")}
            </button>
          )}
        </footer>
      )}
      {reviewed && (
        <Commit
          thread={thread}
          reviewed={reviewed}
          tickedBefore={outdated?.ticked}
          onCommitted={onCommitted}
          onOutdated={onOutdated}
          onClose={() => setReviewed(undefined)}
        />
      )}
    </aside>
  );
}

const changesKey = ({ id, dir }: Thread, span: Span) => [
  "changes",
  id,
  dir,
  span.of,
  span.response,
  span.against,
];

/**
 * Read again when work starts, waits or ends, after a rewind, and when the host returns. In between, it holds still
 * for its reader.
 */
function useChanges(thread: Thread, span: Span) {
  const { id, state, last_rewind } = thread;
  const changes = useSWR(changesKey(thread, span), () => loadChanges(id, span), {
    dedupingInterval: 0,
    shouldRetryOnError: false,
  });
  const phase = useIsAway() ? undefined : JSON.stringify([state, last_rewind]);
  const lastPhase = useRef(phase);
  const refresh = useEffectEvent(() => changes.mutate());
  useEffect(() => {
    if (phase && phase !== lastPhase.current) refresh();
    lastPhase.current = phase;
  }, [phase]);
  return changes;
}
