// Every call is stored before it is made, and stays until the host has answered it. Any tab may make it,
// any number of times, since its key makes it one call.

import { create } from "zustand";
import { Refusal } from "../api/client";
import type { Schemas } from "../api/types";
import { restoreDraft } from "../composer/draft";
import { discard, uploadAll } from "../composer/files";
import { forgetChoices, restoreChoices } from "../start/choices";
import { forgetTyped } from "../thread/typed";
import { randomKey } from "../ui/randomKey";
import { onWrite, read, readAll, write } from "../ui/stored";
import { complain, inform } from "../ui/Toasts";
import { type Call, make, placeOf, typedKeyOf } from "./calls";
import { cancels, waitsFor } from "./order";

export interface Held {
  key: string;
  order: number;
  call: Call;
  /** Whether a try has failed to reach the host. */
  isLate?: boolean;
  /** Set while the call itself is on its way, after any uploads. It cannot be called back then. */
  isInFlight?: boolean;
  /** A stop that the user gave while the call was in flight. The two may have reached the host in either order. */
  overtakenBy?: Call;
  /** What the host wants the user to agree to. The call is not tried again until they have. */
  concern?: string;
}

const RETRY_MS = 2000;

const allHeld = () => readAll<Held>("outbox.").sort((a, b) => a.order - b.order);

export const useOutbox = create<Held[]>(allHeld);

const refresh = () => useOutbox.setState(allHeld(), true);
onWrite("outbox.", refresh);

/** The call as it is stored now, if it still is. Another tab may have changed it. */
const latest = ({ key }: Held) => read<Held>(`outbox.${key}`);

function store(held: Held): boolean {
  const hadRoom = write(`outbox.${held.key}`, held);
  refresh();
  return hadRoom;
}

function update(held: Held, changes: Partial<Held>) {
  const current = latest(held);
  if (current) store({ ...current, ...changes });
}

const listeners = new Map<string, (accepted: Schemas["Accepted"]) => void>();
/** The calls that this tab is trying now, by key, each with the means to end its uploads. */
const tries = new Map<string, AbortController>();

/** Returns whether the call was taken. `onAccepted` runs if this tab is the one to get it through. */
export function submit(call: Call, onAccepted?: (accepted: Schemas["Accepted"]) => void): boolean {
  const earlier = allHeld();
  if (repeatsLast(call, earlier)) return true;
  const held: Held = { key: randomKey(), order: (earlier.at(-1)?.order ?? 0) + 1, call };
  if (!store(held)) {
    complain("This is too large for the browser to hold. Attach it as a file instead.");
    return false;
  }
  if (onAccepted) listeners.set(held.key, onAccepted);
  // Newest first, since each message that comes back goes ahead of what is in the composer.
  for (const other of earlier.toReversed()) {
    if (cancels(call, other.call)) cancel(other, call);
  }
  flush();
  return true;
}

/** A button that is clicked again while the host is slow means one thing. A message may be meant twice. */
function repeatsLast(call: Call, earlier: Held[]): boolean {
  if ("draft" in call || call.type === "stop") return false;
  const last = earlier.findLast((held) => placeOf(held.call) === placeOf(call));
  return JSON.stringify(last?.call) === JSON.stringify(call);
}

function cancel(held: Held, stop: Call) {
  if (held.isInFlight) update(held, { overtakenBy: stop });
  else takeBackForStop(held);
}

function takeBackForStop(held: Held) {
  const wasHeld = takeBack(held);
  if (wasHeld && "draft" in held.call) {
    inform("Your message was still on its way when you stopped, so it is back in the composer.");
  }
}

/** Returns false if another tab has already seen to it. */
function remove(held: Held): boolean {
  const current = latest(held);
  write(`outbox.${held.key}`, undefined);
  listeners.delete(held.key);
  tries.get(held.key)?.abort();
  // The stop is given again in the call's own place, which is ahead of any message that the user sent since.
  if (current?.overtakenBy) store({ key: randomKey(), order: current.order, call: current.overtakenBy });
  refresh();
  return current !== undefined;
}

/** Gives up on a call. What the user wrote and chose goes back into the composer. */
export function takeBack(held: Held): boolean {
  const { call } = held;
  if (!remove(held)) return false;
  if (call.type === "start") restoreChoices(call.choices);
  if ("draft" in call) restoreDraft(placeOf(call), call.draft);
  return true;
}

/** Makes a start again, with the user's agreement to the concern that they were shown. */
export function agreeTo(held: Held) {
  const { call, concern } = held;
  if (call.type !== "start") return;
  update(held, { call: { ...call, confirmed: concern }, concern: undefined });
  flush();
}

/** Lets go of what was kept in case the call failed. */
function finish(held: Held) {
  const { call } = held;
  if (!remove(held)) return;
  if ("draft" in call) call.draft.files.forEach(discard);
  if (call.type === "start") forgetChoices();
  const typedKey = typedKeyOf(call);
  if (typedKey) forgetTyped(placeOf(call), typedKey);
}

/** Starts each held call that waits for no other. */
export function flush() {
  const all = allHeld();
  for (const [index, held] of all.entries()) {
    const isWaiting = all.slice(0, index).some((earlier) => waitsFor(held.call, earlier.call));
    if (!isWaiting && held.concern === undefined && !tries.has(held.key)) attempt(held);
  }
}

async function attempt(held: Held) {
  const uploads = new AbortController();
  tries.set(held.key, uploads);
  const isOver = await deliver(held, uploads.signal).then(
    () => true,
    (error) => handleFailure(held, error),
  );
  tries.delete(held.key);
  if (isOver) flush();
  else retrySoon();
}

let retry: number | undefined;

/** One timer serves all calls, since each flush tries them all. */
function retrySoon() {
  clearTimeout(retry);
  retry = setTimeout(flush, RETRY_MS);
}

async function deliver(held: Held, signal: AbortSignal) {
  const { call } = held;
  const attachments = "draft" in call ? await uploadAll(call.draft.files, signal) : [];
  const current = latest(held);
  // It may have been taken back during the uploads, in this tab or in another.
  if (!current) return;
  // The page that had it in flight was closed, and the user has stopped the thread since it was written.
  if (current.overtakenBy) return takeBackForStop(held);
  update(held, { isInFlight: true });
  const accepted = await make(call, held.key, attachments);
  for (const note of accepted.notes ?? []) inform(note, { stays: true });
  listeners.get(held.key)?.(accepted);
  finish(held);
}

/** Returns whether the call is over, as opposed to worth another try. */
function handleFailure(held: Held, error: unknown): boolean {
  const current = latest(held);
  if (!current) return true;
  if (current.overtakenBy) {
    takeBackForStop(held);
    return true;
  }
  if (error instanceof Refusal && error.problem.code === "unconfirmed") {
    update(held, { concern: error.problem.message, isLate: false, isInFlight: false });
    return true;
  }
  if (error instanceof Refusal) {
    if (takeBack(held)) complain(error);
    return true;
  }
  update(held, { isLate: true, isInFlight: false });
  return false;
}
