// Attached files wait in IndexedDB until their message is stored, so they outlast a reload and an outage.

import { del, get, set } from "idb-keyval";
import { api, Refusal, reply } from "../api/client";
import type { Schemas } from "../api/types";
import { randomKey } from "../ui/randomKey";

export interface DraftFile {
  key: string;
  name: string;
  type: string;
}

/** The copies that are still being made, by key. */
const copying = new Map<string, Promise<void>>();

// A file is lost if the page goes before it is copied, so the browser is made to ask first.
addEventListener("beforeunload", (event) => {
  if (copying.size > 0) event.preventDefault();
});

/** Names the file at once, so that a message which is sent straight away has it. `copied` says how storing it went. */
export function keep(picked: File): { file: DraftFile; copied: Promise<void> } {
  const key = randomKey();
  const copied = copy(picked, key).finally(() => copying.delete(key));
  copying.set(key, copied);
  return { file: { key, name: picked.name, type: picked.type }, copied };
}

/** A copy, since a `File` only points to a file that may have changed by the time that it is sent. */
async function copy(picked: File, key: string) {
  await set(key, new Blob([await picked.arrayBuffer()], { type: picked.type }));
}

/** Whoever attached the file reports a copy that failed. */
const untilCopied = async (file: DraftFile) => copying.get(file.key)?.catch(() => {});

export async function contentOf(file: DraftFile): Promise<Blob | undefined> {
  await untilCopied(file);
  return get<Blob>(file.key);
}

export function discard(file: DraftFile) {
  untilCopied(file).then(() => del(file.key));
}

/** One at a time, since a browser opens only six connections to a host, and a stop needs one of them. */
export async function uploadAll(files: DraftFile[], signal: AbortSignal): Promise<Schemas["Uploaded"][]> {
  const uploaded = [];
  for (const file of files) uploaded.push(await upload(file, signal));
  return uploaded;
}

async function upload(file: DraftFile, signal: AbortSignal): Promise<Schemas["Uploaded"]> {
  const content = await contentOf(file);
  if (!content) {
    throw new Refusal({
      code: "invalid",
      message: `the browser has lost ${file.name}`,
      hint: "attach it again",
    });
  }
  const headers = { "Content-Type": "application/octet-stream" };
  const { id } = await reply(
    api.POST("/api/uploads", { headers, signal, body: [], bodySerializer: () => content }),
  );
  return { id, name: file.name };
}
