// An import runs outside any screen, so that the user can read what has arrived while the rest does.

import useSWR, { mutate } from "swr";
import { create } from "zustand";
import { api, Refusal, reply } from "../api/client";
import type { Conversation } from "../api/types";

export interface Outcome {
  thread?: string;
  added: number;
  /** How many lines were passed over, for each reason. */
  skipped: Record<string, number>;
  error?: unknown;
}

interface Importing {
  run?: { file: string; position: number; of: number; part: number; isStopping?: boolean };
  /** By file. */
  outcomes: Record<string, Outcome>;
}

export const useImporting = create<Importing>(() => ({ outcomes: {} }));

export function useConversations() {
  return useSWR("conversations", () => reply(api.POST("/api/conversations", { body: {} })));
}

const advance = (changes: Partial<Importing["run"]>) =>
  useImporting.setState(({ run }) => ({ run: run && { ...run, ...changes } }));

/** It takes effect after the piece that is being read. Importing again goes on from there. */
export const stopImporting = () => advance({ isStopping: true });

const isStopping = () => useImporting.getState().run?.isStopping;

/** `conversations` are newest first, as the host lists them. */
export async function importAll(conversations: Conversation[]) {
  if (useImporting.getState().run) return;
  useImporting.setState({ run: { file: "", position: 0, of: conversations.length, part: 0 } });
  const totalBytes = conversations.reduce((sum, { bytes }) => sum + bytes, 0) || 1;
  let doneBytes = 0;
  // Oldest first, so that a search finds the newest first.
  for (const [index, conversation] of conversations.toReversed().entries()) {
    const { file, bytes } = conversation;
    advance({ file, position: index + 1, part: doneBytes / totalBytes });
    const outcome = await importOne(conversation, (part) =>
      advance({ part: (doneBytes + part * bytes) / totalBytes }),
    );
    doneBytes += bytes;
    useImporting.setState(({ outcomes }) => ({ outcomes: { ...outcomes, [file]: outcome } }));
    // One that cannot be read does not keep the rest out, but a host that is away does.
    if (isStopping() || (outcome.error && !(outcome.error instanceof Refusal))) break;
  }
  await mutate("conversations");
  useImporting.setState({ run: undefined });
}

async function importOne(
  { agent, file }: Conversation,
  onProgress: (part: number) => void,
): Promise<Outcome> {
  const outcome: Outcome = { added: 0, skipped: {} };
  try {
    for (let isDone = false; !isDone && !isStopping(); ) {
      const piece = await reply(api.POST("/api/imports", { body: { agent, file } }));
      outcome.thread = piece.thread;
      outcome.added += piece.added;
      for (const [why, lines] of Object.entries(piece.skipped))
        outcome.skipped[why] = (outcome.skipped[why] ?? 0) + lines;
      onProgress(piece.read_bytes / Math.max(piece.total_bytes, 1));
      isDone = piece.done;
    }
  } catch (error) {
    outcome.error = error;
  }
  return outcome;
}
