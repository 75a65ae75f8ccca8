// Keeps an emulator attached to a thread's terminal, through every outage.

import { Refusal } from "../api/client";
import type { Schemas } from "../api/types";
import { reachHost } from "../connection/host";
import { signOut, useToken } from "../devices/token";
import type { Emulator } from "./Emulator";

export type Status =
  | { state: "connecting" | "reconnecting" | "attached" }
  | { state: "ended"; text: string }
  | { state: "refused" | "failed"; error: unknown };

/** The host speaks at least every 15 s, so a longer silence is a connection that died unannounced. */
const SILENCE_MS = 25_000;
const LONGEST_PAUSE_MS = 2000;
/** The host takes no longer message than 64 KiB. */
const PIECE_BYTES = 32 << 10;
/** The host sends 128 KiB ahead of what has been drawn, so it need not hear of every key's echo. */
const ACKNOWLEDGED_BYTES = 16 << 10;

/** Returns how to detach. */
export function attach(
  thread: string,
  emulator: Emulator,
  start: Schemas["StartShell"],
  report: (status: Status) => void,
): () => void {
  const stop = new AbortController();
  keepAttached({ thread, emulator, start, signal: stop.signal }, report);
  return () => stop.abort();
}

interface Attachment {
  thread: string;
  emulator: Emulator;
  start: Schemas["StartShell"];
  signal: AbortSignal;
}

async function keepAttached(attachment: Attachment, report: (status: Status) => void) {
  report({ state: "connecting" });
  for (let tries = 0; ; tries++) {
    try {
      // Browsers hold back sockets after a few have failed, so a plain call finds out when the host is back.
      if (tries > 0) await reachHost();
      attachment.signal.throwIfAborted();
      const end = await connect(attachment, tries > 0, () => {
        tries = 0;
        // A shell that exits during an outage is not to be replaced unasked.
        attachment.start = "never";
        report({ state: "attached" });
      });
      if (typeof end.last_screen === "string") attachment.emulator.showLastScreen(end.last_screen);
      return report({ state: "ended", text: end.text });
    } catch (error) {
      if (attachment.signal.aborted) return;
      if (error instanceof Refusal) {
        if (error.problem.code === "unauthorized") return signOut();
        const waitsForMachine = error.problem.code === "unreachable" && attachment.start === "never";
        if (!waitsForMachine) return report({ state: "refused", error });
      }
      report({ state: "reconnecting" });
    }
    await new Promise((resolve) => setTimeout(resolve, Math.min(100 * 2 ** tries, LONGEST_PAUSE_MS)));
  }
}

/** One connection. It returns how the terminal has ended, and throws if the connection ends first. */
function connect(
  { thread, emulator, start, signal }: Attachment,
  isAfterOutage: boolean,
  onScreen: () => void,
) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/terminal`);
  socket.binaryType = "arraybuffer";
  const ended = new AbortController();
  let heardAt = Date.now();
  let watchdog: number;
  let unacknowledged = 0;
  // The user has been told that keys are dropped during an outage, and the host may yet have to reach the machine.
  let dropsKeys = isAfterOutage;

  const tell = (message: Schemas["TerminalHello"] | Schemas["TerminalInput"]) => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
  const greet = () => {
    const token = useToken.getState() ?? "";
    tell({ token, thread, size: emulator.wantedSize(), start, acknowledges: true });
    emulator.listener = {
      typed(bytes) {
        if (dropsKeys) return;
        for (let at = 0; at < bytes.length; at += PIECE_BYTES)
          socket.send(bytes.subarray(at, at + PIECE_BYTES));
      },
      resized: (size) => tell({ event: "resize", data: size }),
    };
  };
  const draw = (output: ArrayBuffer) =>
    emulator.write(new Uint8Array(output), () => {
      unacknowledged += output.byteLength;
      if (unacknowledged < ACKNOWLEDGED_BYTES) return;
      tell({ event: "drawn", data: unacknowledged });
      unacknowledged = 0;
    });

  return new Promise<Schemas["TerminalEnd"]>((resolve, reject) => {
    const lose = () => reject(new Error("the connection was lost"));
    const hear = (message: Schemas["TerminalEvent"]) => {
      switch (message.event) {
        case "screen":
          emulator.beginScreen(message.data.size, message.data.has_scrollback);
          dropsKeys = false;
          return onScreen();
        case "ended":
          return resolve(message.data);
        case "refused":
          return reject(new Refusal(message.data));
        case "goodbye":
          return lose();
      }
    };
    const onMessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      heardAt = Date.now();
      if (typeof data === "string") hear(JSON.parse(data));
      else draw(data);
    };
    const untilEnded = { signal: ended.signal };
    socket.addEventListener("open", greet, untilEnded);
    socket.addEventListener("message", onMessage, untilEnded);
    socket.addEventListener("close", lose, untilEnded);
    signal.addEventListener("abort", lose, untilEnded);
    // By the wall clock, which unlike a timer runs on while the device sleeps.
    watchdog = setInterval(() => Date.now() - heardAt > SILENCE_MS && lose(), 1000);
  }).finally(() => {
    clearInterval(watchdog);
    ended.abort();
    emulator.listener = undefined;
    socket.close();
  });
}
