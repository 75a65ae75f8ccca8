import { Refusal } from "../api/client";
import type { Schemas, Update } from "../api/types";
import { signOut, useToken } from "../devices/token";
import { CarriedParts } from "./CarriedParts";
import { type Presence, reachHost, useHost } from "./host";

/** Something that is loaded once, and then kept up from the feed. */
export interface Follower {
  /** Null for the summaries of all threads. */
  readonly thread: string | null;
  /** What it has been brought up to. Without one, it is loaded afresh. */
  cursor?: string;
  /** Returns the cursor of what it loaded. */
  load(signal: AbortSignal): Promise<string>;
  /** Its changes are whole: the parts that the host left out have been put back. */
  apply(update: Update): void;
  refused(refusal: Refusal): void;
  /** Told "here" on catching up, and at each sign of life in a quiet time. */
  notice?(presence: Presence): void;
  /** Told when a connection that had caught up ends, for any reason. `heardAt` is the host's time at its last word. */
  disconnected?(heardAt: number): void;
}

type FeedMessage =
  | { event: "update"; data: Update }
  | { event: "goodbye"; data: Schemas["Goodbye"] }
  | { event: "refused"; data: Schemas["Problem"] }
  | { event: "reset" | "alive" };

/** The host speaks at least every 15 s, so a longer silence is a connection that died unannounced. */
const SILENCE_MS = 25_000;
const LONGEST_PAUSE_MS = 2000;

/** Keeps `follower` up to date through every outage. Returns how to stop. */
export function follow(follower: Follower): () => void {
  const stop = new AbortController();
  keepFollowing(follower, stop.signal);
  return () => stop.abort();
}

async function keepFollowing(follower: Follower, signal: AbortSignal) {
  for (let tries = 0; !signal.aborted; tries++) {
    try {
      // Browsers hold back sockets after a few have failed, so a plain call finds out when the host is back.
      if (tries > 0) await reachHost();
      follower.cursor ??= await follower.load(signal);
      signal.throwIfAborted();
      await listen(follower, signal, () => {
        tries = 0;
        follower.notice?.("here");
      });
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refusal)) follower.notice?.("away");
      else if (error.problem.code === "unauthorized") return signOut();
      else follower.refused(error);
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(100 * 2 ** tries, LONGEST_PAUSE_MS)));
  }
}

/** One connection. It returns if the follower has to load afresh, and throws when the connection ends. */
function listen(follower: Follower, signal: AbortSignal, onCaughtUp: () => void): Promise<void> {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/feed`);
  const ended = new AbortController();
  const carried = new CarriedParts();
  let heardAt = Date.now();
  let isCaughtUp = false;
  let watchdog: number;

  return new Promise<void>((resolve, reject) => {
    const lose = () => reject(new Error("the connection was lost"));
    const hear = (message: FeedMessage) => {
      heardAt = Date.now();
      switch (message.event) {
        case "update":
          follower.apply(carried.complete(message.data));
          follower.cursor = message.data.cursor;
          if (!isCaughtUp) onCaughtUp();
          isCaughtUp = true;
          return;
        case "alive":
          return follower.notice?.("here");
        case "reset":
          follower.cursor = undefined;
          return resolve();
        case "goodbye":
          follower.notice?.(message.data.stopped ? "stopped" : "away");
          return lose();
        case "refused":
          return reject(new Refusal(message.data));
      }
    };
    const hello = JSON.stringify({
      token: useToken.getState(),
      cursor: follower.cursor,
      thread: follower.thread,
      partial: true,
    });
    const untilEnded = { signal: ended.signal };
    socket.addEventListener("open", () => socket.send(hello), untilEnded);
    socket.addEventListener("message", ({ data }) => hear(JSON.parse(data)), untilEnded);
    socket.addEventListener("close", lose, untilEnded);
    signal.addEventListener("abort", lose, untilEnded);
    // By the wall clock, which unlike a timer runs on while the device sleeps.
    watchdog = setInterval(() => Date.now() - heardAt > SILENCE_MS && lose(), 1000);
  }).finally(() => {
    clearInterval(watchdog);
    ended.abort();
    socket.close();
    if (isCaughtUp) follower.disconnected?.(heardAt + useHost.getState().skewMs);
  });
}
