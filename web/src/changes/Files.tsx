import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useCallback, useMemo, useRef } from "react";
import type { FileChange } from "../api/types";
import type { DiffLine } from "../text/diffLines";
import { CommentBox } from "./CommentBox";
import { changeComments, commentOn, keyOf, useComments } from "./comments";
import { FileHead, FileName, Line } from "./FileRows";
import { type Row, rowsOf, STEP_LINES, withComments } from "./rows";

const HEIGHTS = { file: 34, line: 20, more: 44, note: 36, comment: 70 };

interface Props {
  thread: string;
  files: FileChange[];
  /** How many lines of each file the user has asked for. */
  shown: ReadonlyMap<string, number>;
  onShow(path: string, lines: number): void;
}

/** The diff of every file, with the user's comments in it. */
export function Files({ thread, files, shown, onShow }: Props) {
  const comments = useComments(thread);
  const bare = useMemo(() => rowsOf(files, shown), [files, shown]);
  const rows = useMemo(() => withComments(bare, comments), [bare, comments]);
  const scroller = useRef<HTMLElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => HEIGHTS[rows[index]?.type ?? "line"],
    overscan: 12,
  });

  const onComment = useCallback(
    (path: string, line: DiffLine) => {
      const fresh = commentOn(path, line);
      changeComments(thread, (all) => {
        const written = all.filter(({ text }) => text.trim());
        return written.some((other) => keyOf(other) === keyOf(fresh)) ? written : [...written, fresh];
      });
    },
    [thread],
  );
  /** Moves the focus to the next file's name, line or comment. */
  const step = (by: number) => {
    const stops = [
      ...(scroller.current?.querySelectorAll<HTMLElement>("button:not(.icon-button), textarea") ?? []),
    ];
    stops[stops.indexOf(document.activeElement as HTMLElement) + by]?.focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by || event.altKey || event.target instanceof HTMLTextAreaElement) return;
    event.preventDefault();
    // Past a comment, whose own arrow keys would keep the focus.
    step(by);
    if (document.activeElement instanceof HTMLTextAreaElement) step(by);
  };

  const draw = (row: Row): ReactNode => {
    switch (row.type) {
      case "file":
        return (
          <FileHead
            file={row.file}
            isOpen={row.isOpen}
            onClick={() => onShow(row.file.path, row.isOpen ? 0 : STEP_LINES)}
          />
        );
      case "line":
        return <Line path={row.file.path} line={row.line} onComment={onComment} />;
      case "note":
        return <p className="file-note">{row.text}</p>;
      case "more":
        return (
          <p className="file-note">
            <button
              type="button"
              className="button"
              data-repeatable
              onClick={() => onShow(row.file.path, row.shown + STEP_LINES)}
            >
              Show more lines
            </button>
          </p>
        );
      case "comment":
        return (
          <CommentBox thread={thread} comment={row.comment} isAdrift={row.isAdrift} onDone={() => step(-1)} />
        );
    }
  };

  const top = rows[list.range?.startIndex ?? 0];
  return (
    <div className="files">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls by keyboard */}
      <section ref={scroller} tabIndex={0} aria-label="Changed files" onKeyDown={onKeyDown}>
        <div className="rows" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => (
            <div key={key} data-index={index} ref={list.measureElement} style={{ top: start }}>
              {draw(rows[index] as Row)}
            </div>
          ))}
        </div>
      </section>
      {top?.file && top.type !== "file" && (
        <div className="file-head current" aria-hidden="true">
          <FileName file={top.file} />
        </div>
      )}
    </div>
  );
}
