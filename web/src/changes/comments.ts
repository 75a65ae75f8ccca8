// Comments on lines wait in the browser, as drafts do, until they are sent as one message.

import type { DiffLine } from "../text/diffLines";
import { stored } from "../ui/stored";

export interface Comment {
  path: string;
  number: number;
  isRemoved: boolean;
  /** The line as it read, since the file may change under the comment. */
  code: string;
  text: string;
}

const LONGEST_QUOTE = 300;
const NONE: Comment[] = [];

const [useAll, setAll] = stored<Record<string, Comment[]>>("comments", {});

export const useComments = (thread: string) => useAll((all) => all[thread] ?? NONE);

export function changeComments(thread: string, change: (comments: Comment[]) => Comment[]) {
  const { [thread]: before = NONE, ...others } = useAll.getState();
  const after = change(before);
  setAll(after.length > 0 ? { ...others, [thread]: after } : others);
}

export function commentOn(path: string, { number = 0, kind, text }: DiffLine): Comment {
  return { path, number, isRemoved: kind === "removed", code: text.slice(0, LONGEST_QUOTE), text: "" };
}

/** The same for all comments on one line, for as long as it reads the same. */
export const keyOf = ({ path, number, isRemoved, code }: Comment) =>
  `comment ${path}\0${isRemoved ? "-" : "+"}${number}\0${code}`;

export const placeOf = ({ path, number, isRemoved }: Comment) =>
  `${path}:${number}${isRemoved ? " (a removed line)" : ""}`;

/** `top` is where the paths start, if that is not the agent's own directory. */
export function messageOf(comments: Comment[], top?: string): string {
  const inOrder = comments.toSorted((a, b) => a.path.localeCompare(b.path) || a.number - b.number);
  return [
    `Please address these comments on the changes.${top ? ` Paths are from ${top}.` : ""}`,
    ...inOrder.map((comment) => `${placeOf(comment)}\n> ${comment.code.trim()}\n${comment.text.trim()}`),
  ].join("\n\n");
}
