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

export async function keep(file: File): Promise<DraftFile> {
  const key = randomKey();
  // A copy, since a `File` only points to a file that may have changed by the time that it is sent.
  await set(key, new Blob([await file.arrayBuffer()], { type: file.type }));
  return { key, name: file.name, type: file.type };
}

export const contentOf = (file: DraftFile) => get<Blob>(file.key);

export const discard = (file: DraftFile) => void del(file.key);

export async function upload(file: DraftFile): Promise<Schemas["Uploaded"]> {
  const content = await contentOf(file);
  if (!content) {
    throw new Refusal({
      code: "invalid",
      message: `the browser has lost ${file.name}`,
      hint: "attach it again",
    });
  }
  const headers = { "Content-Type": "application/octet-stream" };
  const { id } = await reply(api.POST("/api/uploads", { headers, body: [], bodySerializer: () => content }));
  return { id, name: file.name };
}
