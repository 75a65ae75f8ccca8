import { api, reply } from "../api/client";
import type { Thread } from "../api/types";
import { download } from "../ui/download";
import { complain } from "../ui/Toasts";

export function exportThread({ id, title }: Thread, format: "md" | "json") {
  const words = title.toLowerCase().match(/[\p{L}\p{N}]{1,24}/gu) ?? ["thread"];
  const params = { path: { id }, query: { json: format === "json" } };
  reply(api.GET("/api/threads/{id}/export", { params, parseAs: "blob" })).then(
    (content) => download(`${words.slice(0, 8).join("-")}.${format}`, content),
    complain,
  );
}
