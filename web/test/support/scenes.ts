// Threads in the states that several tests start from.

import { bash, hold, type Stage, say, subagent, tool } from "./stage";

/** A thread whose turn goes on until the test releases "work". */
export async function busyThread(stage: Stage, ...queued: string[]): Promise<string> {
  await stage.replies([say("Busy. "), hold("work")]);
  const thread = await stage.start("go");
  await stage.reached("work");
  for (const text of queued) await stage.abide("send", thread, "--detach", text);
  return thread;
}

/** A thread that waits for leave to run `command`. */
export async function askingThread(stage: Stage, command: string): Promise<string> {
  await stage.replies([bash(command)], [say("Done.")]);
  const thread = await stage.start("go");
  await stage.settled(thread);
  return thread;
}

/** A thread in which each of these subagents asks to make a file of its own name. */
export async function threadWithRequests(stage: Stage, ...names: string[]): Promise<string> {
  await stage.replies(names.map(subagent), [say("Done.")]);
  for (const name of names) await stage.repliesAs(name, [bash(`touch ${name}`)]);
  return stage.start("go");
}

/** The step with which the model asks a question, whose choices are Green and Blue. */
export function askColour(question = "Which colour?") {
  const options = ["Green", "Blue"].map((label) => ({ label, description: "a colour" }));
  return tool("AskUserQuestion", { questions: [{ question, header: "Door", multiSelect: false, options }] });
}

export const NOTES = { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("some notes") };
