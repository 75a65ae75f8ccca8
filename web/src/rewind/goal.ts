// What the user asked to go back to, and what that is in the host's terms.

import type { Response, Schemas } from "../api/types";
import type { Page } from "../thread/page";
import { rewoundRangeOf } from "./rewound";

export type Half = Schemas["RewindHalf"];
export type Preview = Schemas["RewindPreview"];

export type Goal =
  /** Goes back to just before the response, and offers its message for editing. */
  | { type: "retry"; response: Response }
  /** Keeps the response, and rewinds all that came after it. */
  | { type: "keep"; response: Response }
  | { type: "undo"; rewind: Schemas["RewindView"] };

export interface Target {
  asked: Schemas["NewRewind"];
  /** The id that the preview has to name. The host takes a number, which another response gets after a rewind. */
  response: number;
}

/** The response that follows this one in the conversation. */
export function responseAfter({ thread, responses }: Page, id: number): Response | undefined {
  return responses.find((later) => later.id > id && !rewoundRangeOf(thread, later.id));
}

/** It is undefined once the goal has been overtaken, as by a rewind in another tab. */
export function targetOf(goal: Goal, page: Page, only: Half | undefined): Target | undefined {
  if (goal.type === "undo") {
    const { response } = goal.rewind;
    const isStillLast = JSON.stringify(page.thread.last_rewind) === JSON.stringify(goal.rewind);
    return isStillLast ? { asked: { undo: true }, response } : undefined;
  }
  if (rewoundRangeOf(page.thread, goal.response.id)) return undefined;
  const first = goal.type === "retry" ? goal.response : responseAfter(page, goal.response.id);
  return first && { asked: { to: first.number, only }, response: first.id };
}
