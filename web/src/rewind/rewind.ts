import { api, reply } from "../api/client";
import { loadAttachment } from "../api/queries";
import type { Attachment, Schemas } from "../api/types";
import { attach, restoreDraft } from "../composer/draft";
import { complain, inform } from "../ui/Toasts";
import type { Preview } from "./goal";

/** A rewind that the user has confirmed. The host makes it once, however often it is sent. */
export interface Confirmed {
  key: string;
  asked: Schemas["NewRewind"];
  preview: Preview;
  offersMessage: boolean;
}

/** Unlike other calls it is never held, since the files may be different by the time that the host is back. */
export async function rewind(id: string, { key, asked, preview, offersMessage }: Confirmed) {
  // These come first, so that the message is never in the composer without its files.
  const { files, lost } = await loadFiles(id, offersMessage ? preview.attachments : []);
  const params = { path: { id }, header: { "Idempotency-Key": key } };
  const body = { ...asked, shown: preview.version };
  const { notes = [] } = await reply(api.POST("/api/threads/{id}/rewind", { params, body }));
  for (const note of notes) inform(note, { stays: true });
  if (!offersMessage) return;

  restoreDraft(id, { text: preview.prompt ?? "", files: [] });
  attach(id, files);
  if (lost.length > 0) complain(`Attach these again, since they could not be fetched: ${lost.join(", ")}`);
}

async function loadFiles(thread: string, attachments: Attachment[]) {
  const files: File[] = [];
  const lost: string[] = [];
  for (const attachment of attachments) {
    const content = await loadAttachment(thread, attachment).catch(() => undefined);
    if (content) files.push(new File([content], attachment.name, { type: content.type }));
    else lost.push(attachment.name);
  }
  return { files, lost };
}
