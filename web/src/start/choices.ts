// What the user has chosen for a new thread is a part of its draft, and is kept for as long as the text is.

import type { Schemas } from "../api/types";
import { hasDraft } from "../composer/draft";
import { stored } from "../ui/stored";

export type Choices = Partial<Omit<Schemas["NewThread"], "prompt">>;

const [useChoices, setChoices] = stored<Choices>("new-thread", {});

export { useChoices };

export function choose(changes: Choices) {
  setChoices({ ...useChoices.getState(), ...changes });
}

/** Runs once a thread has started. A draft that was begun since was written under these choices, and keeps them. */
export function forgetChoices() {
  if (!hasDraft("new")) setChoices(undefined);
}

/** Puts back the choices of a thread that did not start, unless another draft has been begun. */
export function restoreChoices(choices: Choices) {
  if (!hasDraft("new")) setChoices(choices);
}
