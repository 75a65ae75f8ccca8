// What the rewind's dialog says.

import type { Schemas } from "../api/types";
import { count, sentence } from "../ui/format";
import type { Goal, Half, Preview } from "./goal";

export const HALVES: { value: Half | undefined; label: string }[] = [
  { value: undefined, label: "Conversation and files" },
  { value: "conversation", label: "Conversation only" },
  { value: "files", label: "Files only" },
];

export const FORCE_LABEL = "Go on anyway";

export const TITLES: Record<Goal["type"], string> = {
  retry: "Edit and retry",
  keep: "Rewind to the end of this response",
  undo: "Undo the rewind",
};

export const CONFIRM_LABELS: Record<Goal["type"], string> = {
  retry: "Rewind and edit",
  keep: "Rewind",
  undo: "Undo the rewind",
};

/** Which responses the rewind is about. It holds for each choice of halves. */
export const LEADS: Record<Goal["type"], string> = {
  retry: "Goes back to just before you sent this message, and puts it in the composer.",
  keep: "This response stays, with what it changed. Only what came after it is rewound.",
  undo: "Brings back what the last rewind took out.",
};

const theResponses = (number: number) => (number === 1 ? "the response" : `the ${count(number, "response")}`);

export function conversationEffect(goal: Goal, { changes_conversation, responses }: Preview): string {
  if (!changes_conversation) return "Stays as it is. The agent is told that the files have changed.";
  if (goal.type === "undo") {
    const back = "The agent remembers the rewound responses again.";
    if (responses === 0) return back;
    return `${back} It forgets ${theResponses(responses)} since the rewind for good, though you can still read what was said.`;
  }
  let forgotten = `${theResponses(responses)} after this one`;
  if (goal.type === "retry") {
    forgotten = responses > 1 ? `this response and the ${responses - 1} after it` : "this response";
  }
  return `The agent forgets ${forgotten}. You can still read what was said, and undo this.`;
}

export function filesEffect({ files }: Preview): string {
  return `${files.length === 0 ? "No file" : count(files.length, "file")} will change.`;
}

/** The host's hint names the command's options, which are controls here. */
export function explainRefusal({ message, hint }: Schemas["Problem"]): string {
  const named = hint
    .replace("`--conversation`", "“Conversation only”")
    .replace("`--force`", `“${FORCE_LABEL}”`);
  return `${sentence(message)} ${sentence(named)}`;
}
