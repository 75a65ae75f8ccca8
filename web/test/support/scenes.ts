// Threads in the states that several tests start from.

import { bash, fail, hold, type Stage, say, subagent, tool } from "./stage";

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

/** Gives the project a hook of its own, which Claude Code runs as it starts. */
export function plantHook(stage: Stage, command: string) {
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command }] }] };
  stage.write(".claude/settings.json", JSON.stringify({ hooks }));
}

/** An idle thread whose agent has scheduled each of these prompts for itself, once a year. */
export async function threadWithWakeUps(stage: Stage, ...prompts: string[]): Promise<string> {
  for (const prompt of prompts) {
    await stage.replies([tool("CronCreate", { cron: "5 5 5 5 *", prompt, recurring: true })]);
  }
  await stage.replies([say("Scheduled.")]);
  const thread = await stage.start("keep watch");
  await stage.settled(thread);
  return thread;
}

/** An imported Codex conversation, held with the provider "stand-in". The configuration now calls that "other". */
export async function threadWithOtherProvider(stage: Stage): Promise<string> {
  await stage.installCodex();
  await stage.run("codex", "exec", "--skip-git-repo-check", "first");
  const [imported] = JSON.parse(await stage.abide("import", "--all", "--json"));
  const config = "../.codex/config.toml";
  const renamed = stage
    .read(config)
    .replace('model_provider = "stand-in"', 'model_provider = "other"')
    .replace("[model_providers.stand-in]", "[model_providers.other]");
  stage.write(config, renamed);
  return imported.thread;
}

/** An idle thread in a repository. Its responses made one.txt, two.txt and three.txt, each with a command. */
export async function threadWithThreeResponses(stage: Stage): Promise<string> {
  stage.allow("Bash");
  stage.write("README", "hello\n");
  await stage.commitAll();
  await stage.replies([bash("echo 1 > one.txt")], [say("Un.")]);
  await stage.replies([bash("echo 2 > two.txt")], [say("Deux.")]);
  await stage.replies([bash("echo 3 > three.txt")], [say("Trois.")]);
  const thread = await stage.start("make one");
  await stage.settled(thread);
  await stage.abide("send", thread, "make two");
  await stage.abide("send", thread, "make three");
  return thread;
}

/** A thread whose turn has failed, while its subagent Scout and the command `sleep 600` go on in the background. */
export async function failedThreadWithBackgroundWork(stage: Stage): Promise<string> {
  stage.allow("Bash");
  const scout = { description: "Scout", prompt: "You are Scout.", subagent_type: "general-purpose" };
  await stage.repliesAs("Scout", [hold("scouting")]);
  await stage.replies(
    [tool("Bash", { command: "sleep 600", run_in_background: true })],
    [tool("Agent", { ...scout, run_in_background: true })],
    [fail(501)],
  );
  const thread = await stage.start("go");
  await stage.reached("scouting");
  return thread;
}
