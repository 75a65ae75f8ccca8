// Every call is stored before it is made, and stays until the host has answered it. Any tab may make it,
// any number of times, since its key makes it one call.

import { create } from "zustand";
import { Refusal } from "../api/client";
import type { Schemas } from "../api/types";
import { restoreDraft } from "../composer/draft";
import { discard } from "../composer/files";
import { randomKey } from "../ui/randomKey";
import { onWrite, read, readAll, write } from "../ui/stored";
import { complain, inform } from "../ui/Toasts";
import { type Call, make, placeOf } from "./calls";

export interface Held {
  key: string;
  order: number;
  call: Call;
  /** Whether a try has failed to reach the host. */
  isLate?: boolean;
}

const RETRY_MS = 2000;

const allHeld = () => readAll<Held>("outbox.").sort((a, b) => a.order - b.order);

export const useOutbox = create<Held[]>(allHeld);

const refresh = () => useOutbox.setState(allHeld(), true);
onWrite("outbox.", refresh);

const isHeld = ({ key }: Held) => read(`outbox.${key}`) !== undefined;

function store(held: Held): boolean {
  const hadRoom = write(`outbox.${held.key}`, held);
  refresh();
  return hadRoom;
}

const listeners = new Map<string, (accepted: Schemas["Accepted"]) => void>();

/** Returns whether the call was taken. `onAccepted` runs if this tab is the one to get it through. */
export function submit(call: Call, onAccepted?: (accepted: Schemas["Accepted"]) => void): boolean {
  const held: Held = { key: randomKey(), order: (allHeld().at(-1)?.order ?? 0) + 1, call };
  if (!store(held)) {
    complain("This is too large for the browser to hold. Attach it as a file instead.");
    return false;
  }
  if (onAccepted) listeners.set(held.key, onAccepted);
  flush();
  return true;
}

/** Returns false if another tab has already seen to it. */
function remove(held: Held): boolean {
  const wasHeld = isHeld(held);
  write(`outbox.${held.key}`, undefined);
  listeners.delete(held.key);
  refresh();
  return wasHeld;
}

/** Gives up on a call. What the user wrote goes back into the composer. */
export function takeBack(held: Held): boolean {
  const wasHeld = remove(held);
  if (wasHeld && "draft" in held.call) restoreDraft(placeOf(held.call), held.call.draft);
  return wasHeld;
}

let isFlushing = false;
let retry: number | undefined;

/** Makes the held calls one at a time, so that they arrive in order. */
export async function flush() {
  if (isFlushing) return;
  isFlushing = true;
  clearTimeout(retry);
  for (let held = allHeld()[0]; held; held = allHeld()[0]) {
    try {
      const accepted = await make(held.call, held.key);
      for (const note of accepted.notes ?? []) inform(note, { stays: true });
      listeners.get(held.key)?.(accepted);
      if (remove(held) && "draft" in held.call) held.call.draft.files.forEach(discard);
    } catch (error) {
      if (!(error instanceof Refusal)) {
        if (isHeld(held)) store({ ...held, isLate: true });
        retry = setTimeout(flush, RETRY_MS);
        break;
      }
      if (takeBack(held)) complain(error);
    }
  }
  isFlushing = false;
}
