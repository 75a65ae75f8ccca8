// A sealed machine with abide and the real Claude Code on it, and a scripted model. See testkit's `stage`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { setPriority } from "node:os";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";

export type Step = [name: string, ...args: unknown[]];

export const say = (text: string): Step => ["text", text];
export const think = (text: string): Step => ["think", text];
export const tool = (name: string, input: object): Step => ["tool", name, input];
export const bash = (command: string) => tool("Bash", { command });
/** The reply stops here until the test releases it. */
export const hold = (name: string): Step => ["hold", name];
export const sleep = (ms: number): Step => ["sleep", ms];
export const fail = (status: number, headers = ""): Step => ["fail", status, headers];
/** Claude Code takes this for a usage limit only after `subscribe`. */
export const usageLimit = fail(
  429,
  "anthropic-ratelimit-unified-status: rejected\r\nanthropic-ratelimit-unified-representative-claim: five_hour\r\n",
);

/** Starts a subagent, whose replies are those scripted for its name. */
export const subagent = (name: string) =>
  tool("Agent", {
    description: name,
    prompt: `You are ${name}.`,
    subagent_type: "general-purpose",
    run_in_background: false,
  });

export const resume = (id: string) =>
  tool("SendMessage", { to: id, summary: "pick up where you were", message: "Go on." });

function binary(name: string): string {
  const path = process.env[name];
  if (!path) throw new Error(`${name} is not set. \`cargo xtask test\` builds the binary and sets it.`);
  return resolve(path);
}

export class Stage {
  home = "";
  project = "";

  private readonly process = spawn(binary("STAGE"), ["sandbox", binary("ABIDE")], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  private readonly exited = once(this.process, "exit");
  private readonly lines = createInterface(this.process.stdout)[Symbol.asyncIterator]();

  static async open(): Promise<Stage> {
    const stage = new Stage();
    return Object.assign(stage, await stage.next());
  }

  async close() {
    this.process.stdin.end();
    await this.exited;
  }

  /** Has all that it starts from now on give way to the browser, where there are too few cores for both. */
  giveWay() {
    setPriority(this.process.pid as number, 15);
  }

  private async next() {
    const { value, done } = await this.lines.next();
    if (done) throw new Error("the stage has ended, and said why above");
    return JSON.parse(value);
  }

  private order(...order: unknown[]) {
    this.process.stdin.write(`${JSON.stringify(order)}\n`);
    return this.next();
  }

  /** The output of a command that has to succeed. */
  async run(...command: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.order("run", ...command);
    if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}: ${stderr}`);
    return stdout.trim();
  }

  abide = (...args: string[]) => this.run("abide", ...args);
  sh = (line: string) => this.run("sh", "-ec", line);

  /** Makes `dir` a repository whose first commit has all that is there. */
  async commitAll(dir = this.project) {
    this.write(
      "../.gitconfig",
      "[user]\nname = Dev\nemail = dev@example.test\n[init]\ndefaultBranch = main\n",
    );
    await this.sh(`cd ${dir}; git init; git add .; git commit -m first`);
  }

  /** Starts a thread, and returns its id. */
  start = (prompt: string, ...options: string[]) => this.abide("run", "--detach", ...options, prompt);
  /** Waits until the thread has ended or needs the user. */
  settled = (thread: string) => this.order("run", "abide", "wait", thread);
  show = async (thread: string) => JSON.parse(await this.abide("show", thread, "--json", "--all"));

  /** The entries of all the thread's rosters. */
  async subagents(thread: string): Promise<{ id: string }[]> {
    const { responses } = await this.show(thread);
    const items = responses.flatMap((response: { items: object[] }) => response.items);
    return items.flatMap((item: { subagents?: object[] }) => item.subagents ?? []);
  }

  /** A fresh link that signs a browser in. */
  async link(): Promise<string> {
    await this.abide("host", "start");
    const { url } = JSON.parse(await this.abide("host", "status", "--json"));
    return `${url}/${/#pair=\S+/.exec(await this.abide("pair"))}`;
  }

  /** Scripts the model's next replies. Past the script, every reply is "ack". */
  async replies(...replies: Step[][]) {
    for (const steps of replies) await this.order("replies", null, steps);
  }

  async repliesAs(subagent: string, ...replies: Step[][]) {
    for (const steps of replies) await this.order("replies", subagent, steps);
  }

  /** For each call of the model, what it was sent since it last spoke. */
  heard = (): Promise<string[]> => this.order("heard");
  /** The whole of the last call of the model. */
  lastSent = () => this.order("last sent");
  installCodex = () => this.order("install codex");
  reached = (hold: string) => this.order("reached", hold);
  release = (hold: string) => this.order("release", hold);
  export = (name: string, value: string) => this.order("export", name, value);
  /** Signs Claude Code in with a dummy subscription, since an API key has no usage limits. */
  subscribe = async () => {
    await this.export("ANTHROPIC_API_KEY", "");
    await this.export("CLAUDE_CODE_OAUTH_TOKEN", "sk-dummy-subscription");
  };
  killHost = () => this.order("kill host");
  killEverything = () => this.order("kill everything");

  /** Paths are from the project. */
  write(path: string, content: string) {
    const file = resolve(this.project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }

  read = (path: string) => readFileSync(resolve(this.project, path), "utf8");
  has = (path: string) => existsSync(resolve(this.project, path));

  /** Has Claude Code use these tools without asking. */
  allow(...allow: string[]) {
    this.write("../.claude/settings.json", JSON.stringify({ permissions: { allow } }));
  }
}
