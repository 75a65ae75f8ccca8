// The keys under which each form of a thread keeps what was typed in it.

import type { Request } from "../api/types";

export const COMMIT_KEY = "commit";

export const editKey = (message: number) => `edit ${message}`;

/** It goes by what is asked and not by the id, since a request that is asked again after a restart has a new one. */
export function answerKey({ kind, asker, title, questions }: Request): string {
  return `answer ${JSON.stringify([kind, asker, title, questions])}`;
}
