// The keys under which each form of a thread keeps what was typed in it.

import type { Request } from "../api/types";

export const COMMIT_KEY = "commit";

const EDIT_PREFIX = "edit ";

export const editKey = (message: number) => `${EDIT_PREFIX}${message}`;

/** The queued messages that any of these keys are edits of. */
export function editedMessages(keys: string[]): number[] {
  const editKeys = keys.filter((key) => key.startsWith(EDIT_PREFIX));
  return editKeys.map((key) => Number(key.slice(EDIT_PREFIX.length)));
}

/** It goes by what is asked and not by the id, since a request that is asked again after a restart has a new one. */
export function answerKey({ kind, asker, title, questions }: Request): string {
  return `answer ${JSON.stringify([kind, asker, title, questions])}`;
}
