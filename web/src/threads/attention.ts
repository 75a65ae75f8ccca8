// Tells a user who is looking elsewhere that a thread has finished or needs them.

import type { Thread } from "../api/types";
import { stored } from "../ui/stored";
import { needsUser } from "./sections";

export const [useNotifying, setNotifying] = stored("notify", false);

export const canNotify = "Notification" in window && "serviceWorker" in navigator;

/** A child's requests and results reach the user through its parent. */
export function wantsAttention(thread: Thread): boolean {
  return !thread.archived && !thread.parent && (thread.unread || needsUser(thread));
}

function newsOf({ settled, requests, pause }: Thread): string | undefined {
  if (settled === "needs_user") return `Needs you: ${requests[0]?.title ?? pause?.text}`;
  if (settled === "completed") return "Finished";
  if (settled === "failed") return "Failed";
}

export async function announce(thread: Thread, before: Thread | undefined) {
  const path = `/t/${thread.id}`;
  const body = newsOf(thread);
  const isNews = before ? body !== newsOf(before) : thread.unread;
  const isWatched = document.hasFocus() && location.pathname === path;
  if (!body || !isNews || isWatched || thread.parent || thread.archived) return;
  if (!canNotify || !useNotifying.getState() || Notification.permission !== "granted") return;
  // Phones show only a service worker's. The tag makes one of those that several tabs show.
  const worker = await navigator.serviceWorker.ready;
  await worker.showNotification(thread.title, { body, tag: thread.id, icon: "/icon.png", data: { path } });
}
