// Tells a user who is looking elsewhere of a thread's new alert. The host decides what is worth one.

import type { Schemas, Thread } from "../api/types";
import { stored } from "../ui/stored";

export const [useNotifying, setNotifying] = stored("notify", false);

export const canNotify = "Notification" in window && "serviceWorker" in navigator;

export function announce(thread: Thread, alert: Schemas["AlertView"]) {
  notify(thread, textOf(thread, alert.kind));
}

function textOf({ requests, pause }: Thread, kind: Schemas["AlertKind"]): string {
  switch (kind) {
    case "needs_user":
      return `Needs you: ${requests.at(-1)?.title ?? pause?.text}`;
    case "finished":
      return "Finished";
    case "failed":
      return "Failed";
  }
}

async function notify(thread: Thread, body: string) {
  const path = `/t/${thread.id}`;
  const isWatched = document.hasFocus() && location.pathname === path;
  if (isWatched) return;
  if (!canNotify || !useNotifying.getState() || Notification.permission !== "granted") return;
  // Phones show only a service worker's. The tag makes one of those that several tabs show.
  const worker = await navigator.serviceWorker.ready;
  await worker.showNotification(thread.title, { body, tag: thread.id, icon: "/icon.png", data: { path } });
}
