// The calls that change a thread, as plain data that can wait in storage.

import { api, reply } from "../api/client";
import type { Schemas } from "../api/types";
import type { Draft } from "../composer/draft";

export type Call =
  | { type: "start"; draft: Draft; choices: Omit<Schemas["NewThread"], "prompt">; confirmed?: string }
  | ({ thread: string } & (
      | { type: "send"; draft: Draft; steer: boolean }
      | { type: "answer"; request: string; answer: Schemas["Answer"]; typedKey?: string }
      | { type: "stop"; part?: Schemas["Stop"] }
      | { type: "continue"; agent?: string }
      | { type: "change"; changes: Schemas["Configure"] }
      | { type: "edit"; message: number; changes: Schemas["EditQueued"]; typedKey?: string }
      | { type: "withdraw"; message: number }
      | { type: "sendNow"; message: number }
      | { type: "watch"; watching: boolean }
      | { type: "sendComment"; comment: number }
    ));

/** A connection that died in its sleep fails no call by itself. */
const PATIENCE_MS = 30_000;

/** Makes the call once, however often it is repeated with this key. */
export async function make(
  call: Call,
  key: string,
  attachments: Schemas["Uploaded"][],
): Promise<Schemas["Accepted"]> {
  const header = { "Idempotency-Key": key };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  if (call.type === "start") {
    const body = { ...call.choices, prompt: call.draft.text, attachments, confirmed: call.confirmed };
    return reply(api.POST("/api/threads", { params: { header }, signal, body }));
  }
  const to = <Path>(path: Path) => ({ params: { header, path: { id: call.thread, ...path } }, signal });
  switch (call.type) {
    case "send": {
      const body = { prompt: call.draft.text, steer: call.steer, attachments };
      return reply(api.POST("/api/threads/{id}/messages", { ...to({}), body }));
    }
    case "answer": {
      const { request, answer } = call;
      return reply(
        api.POST("/api/threads/{id}/requests/{request}", { ...to({ request }), body: { answer } }),
      );
    }
    case "stop":
      return reply(api.POST("/api/threads/{id}/stop", { ...to({}), body: call.part ?? {} }));
    case "continue":
      return reply(api.POST("/api/threads/{id}/continue", { ...to({}), body: { agent: call.agent } }));
    case "change":
      return reply(api.PATCH("/api/threads/{id}", { ...to({}), body: call.changes }));
    case "edit": {
      const { message, changes } = call;
      return reply(api.PATCH("/api/threads/{id}/queue/{message}", { ...to({ message }), body: changes }));
    }
    case "withdraw":
      return reply(api.DELETE("/api/threads/{id}/queue/{message}", to({ message: call.message })));
    case "sendNow":
      return reply(
        api.POST("/api/threads/{id}/queue/{message}/send", { ...to({ message: call.message }), body: {} }),
      );
    case "watch":
      return reply(
        api.PATCH("/api/threads/{id}/pull-request", { ...to({}), body: { watching: call.watching } }),
      );
    case "sendComment":
      return reply(
        api.POST("/api/threads/{id}/pull-request/comments/{comment}/send", to({ comment: call.comment })),
      );
  }
}

export function describe(call: Call): string {
  switch (call.type) {
    case "start":
    case "send":
      return call.draft.text || call.draft.files.map((file) => file.name).join(", ");
    case "answer":
      return { allow: "Allow", deny: "Deny", reply: "Your answer" }[call.answer.type];
    case "stop":
      return "Stop";
    case "continue":
      return "Continue";
    case "sendNow":
      return "Send now";
    case "watch":
      return call.watching ? "Watch the pull request" : "Stop watching the pull request";
    case "sendComment":
      return "A held comment";
    case "change":
      return `A change to the thread's ${Object.keys(call.changes).join(" and ").replace("archived", "archiving").replace("dir", "folder")}`;
    case "edit":
    case "withdraw":
      return "A change to the queue";
  }
}

/** Names the form whose words the call carries. They are kept until the host has accepted it. */
export function typedKeyOf(call: Call): string | undefined {
  return "typedKey" in call ? call.typedKey : undefined;
}

/** The thread that it is for, or "new". Drafts go by the same names. */
export function placeOf(call: Call): string {
  return call.type === "start" ? "new" : call.thread;
}
