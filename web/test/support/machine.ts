// A second machine, named `big`: a stage of its own, which the first one's host reaches through a script.

import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { Stage } from "./stage";

export class OtherMachine {
  private constructor(
    private readonly near: Stage,
    private readonly stage: Stage,
  ) {}

  /** Also makes the project a repository, with a README.md that is committed and a .env that git ignores. */
  static async beside(near: Stage): Promise<OtherMachine> {
    const machine = new OtherMachine(near, await Stage.open());
    const { home } = machine.stage;
    machine.stage.write(
      machine.door,
      `#!/bin/sh
[ -e ${home}/off ] && { echo 'the machine is <b>off</b>' >&2; exit 1; }
exec env -i PATH=/usr/bin:/bin HOME=${home} SHELL=/bin/sh "$@"
`,
    );
    chmodSync(machine.door, 0o755);
    machine.configure("");
    near.write("README.md", "# Shop\n");
    near.write(".gitignore", ".env\n");
    near.write(".env", "TOKEN=dummy\n");
    await near.commitAll();
    return machine;
  }

  private get door() {
    return `${this.stage.home}/door`;
  }

  /** Writes the host's configuration, with these settings for the project. */
  configure(project: string) {
    const machine = `[machines.big]\ncommand = ["${this.door}"]\n`;
    this.near.write("../abide/config.toml", `${machine}[projects."${this.near.project}"]\n${project}\n`);
  }

  /** Ends the link, and lets no other be made. All that runs on the machine goes on. */
  cutLink() {
    this.stage.write("../off", "");
    for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
      const isOnMachine = readOfProcess(pid, "environ").includes(`HOME=${this.stage.home}`);
      const servesHost = readOfProcess(pid, "cmdline").join(" ").includes("/abide machine ");
      if (isOnMachine && servesHost) process.kill(Number(pid), "SIGKILL");
    }
  }

  /** The stage ends every process of its home. The host must not dial meanwhile, and start another. */
  async close() {
    this.stage.write("../off", "");
    await this.stage.close();
  }
}

/** A process that has ended, or is another user's, reads as empty. */
function readOfProcess(pid: string, file: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8").split("\0");
  } catch {
    return [];
  }
}
