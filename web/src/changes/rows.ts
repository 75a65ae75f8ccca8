// Lays the changed files out as one flat list, so that only the rows on screen need be in the document.

import type { FileChange } from "../api/types";
import { type DiffLine, diffLines } from "../text/diffLines";
import { type Comment, commentOn, keyOf } from "./comments";

export type Row = { key: string } & (
  | { type: "file"; file: FileChange; isOpen: boolean }
  | { type: "line"; file: FileChange; line: DiffLine }
  | { type: "more"; file: FileChange; shown: number }
  | { type: "note"; file: FileChange; text: string }
  /** One is adrift while its line is not among the rows. */
  | { type: "comment"; file?: FileChange; comment: Comment; isAdrift: boolean }
);

/** A file opens to this many lines, and shows as many more on request. */
export const STEP_LINES = 2000;
/** A file that changes more is likely generated, and starts closed. */
const LARGE_FILE_LINES = 1000;
/** Files start closed too once this many changed lines are open. */
const OPEN_LINES = 5000;

/** `shown` has how many lines the user has asked for, by path. */
export function rowsOf(files: FileChange[], shown: ReadonlyMap<string, number>): Row[] {
  let room = OPEN_LINES;
  return files.flatMap((file): Row[] => {
    const size = file.added + file.removed;
    const startsOpen = size <= Math.min(room, LARGE_FILE_LINES) && file.status !== "deleted";
    if (startsOpen) room -= size;
    const lines = shown.get(file.path) ?? (startsOpen ? STEP_LINES : 0);
    const head: Row = { key: `file ${file.path}`, type: "file", file, isOpen: lines > 0 };
    return lines > 0 ? [head, ...bodyOf(file, lines)] : [head];
  });
}

function bodyOf(file: FileChange, shown: number): Row[] {
  const { path, patch } = file;
  const note = (text: string): Row => ({ key: `note ${path}`, type: "note", file, text });
  const start = patch.indexOf("\n@@") + 1;
  if (start === 0) return [note(whyNoLines(file))];
  const lines = patch.slice(start, patch.endsWith("\n") ? -1 : undefined).split("\n", shown + 1);
  const rows = diffLines(lines.slice(0, shown))
    // The gutter says all that a first header of bare numbers would.
    .filter(({ index, text }) => index > 0 || !text.endsWith("@@"))
    .map((line): Row => ({ key: `line ${line.index} ${path}`, type: "line", file, line }));
  if (lines.length > shown) rows.push({ key: `more ${path}`, type: "more", file, shown });
  else if (file.clipped) rows.push(note("The rest is too long to show."));
  return rows;
}

function whyNoLines({ binary, patch, status }: FileChange): string {
  if (binary) return "A binary file.";
  const [, before, after] = /^old mode (\d+)\nnew mode (\d+)$/m.exec(patch) ?? [];
  if (before) return `Its mode changed from ${before} to ${after}.`;
  return status === "renamed" ? "Its content is the same." : "An empty file.";
}

/** Puts each comment under its line, or else under its file's name, or else first. So all that would be sent shows. */
export function withComments(rows: Row[], comments: Comment[]): Row[] {
  const paths = new Set(comments.map(({ path }) => path));
  const unplaced = new Map(comments.map((comment) => [keyOf(comment), comment]));
  const placed = rows.flatMap((row): Row[] => {
    if (row.type !== "line" || !paths.has(row.file.path)) return [row];
    const key = keyOf(commentOn(row.file.path, row.line));
    const comment = unplaced.get(key);
    unplaced.delete(key);
    return comment ? [row, { key, type: "comment", file: row.file, comment, isAdrift: false }] : [row];
  });
  for (const [key, comment] of unplaced) {
    const head = placed.findIndex((row) => row.key === `file ${comment.path}`);
    placed.splice(head + 1, 0, { key, type: "comment", file: placed[head]?.file, comment, isAdrift: true });
  }
  return placed;
}
