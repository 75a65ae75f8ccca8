// A session with one browser, over plain WebDriver. Playwright drives only its own builds of Firefox and WebKit.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import type { Engine } from "./engines";

const START_PATIENCE_MS = 30_000;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export class Driver {
  private readonly home = mkdtempSync(join(tmpdir(), "abide-browser-"));
  private readonly server: ChildProcess;
  private readonly exited: Promise<unknown>;
  private session = "";

  private constructor(
    engine: Engine,
    private readonly port: number,
  ) {
    const [program, ...args] = engine.command;
    const env = { PATH: process.env.PATH, HOME: this.home, TMPDIR: this.home, LANG: "C.UTF-8" };
    // It gets a process group of its own, so that the browser and its display end with it.
    this.server = spawn(program, [...args, `--port=${port}`], { env, stdio: "ignore", detached: true });
    this.exited = once(this.server, "exit");
  }

  static async start(engine: Engine): Promise<Driver> {
    const driver = new Driver(engine, await freePort());
    try {
      await vi.waitFor(() => driver.request("GET", "/status"), START_PATIENCE_MS);
      const capabilities = { alwaysMatch: engine.capabilities };
      const { sessionId } = await driver.request<{ sessionId: string }>("POST", "/session", { capabilities });
      driver.session = `/session/${sessionId}`;
      return driver;
    } catch (error) {
      await driver.close();
      throw error;
    }
  }

  async close() {
    try {
      if (this.session) await this.request("DELETE", this.session);
    } finally {
      if (this.server.pid) process.kill(-this.server.pid, "SIGTERM");
      await this.exited;
      rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
    }
  }

  get = <T>(path: string) => this.request<T>("GET", this.session + path);
  post = <T>(path: string, body = {}) => this.request<T>("POST", this.session + path, body);

  /** Calls a function in the page. It is sent as text, and so can use nothing from around it. */
  evaluate<Args extends unknown[], Result>(script: (...args: Args) => Result, ...args: Args) {
    return this.post<Result>("/execute/sync", { script: `return (${script})(...arguments)`, args });
  }

  private async request<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(`http://127.0.0.1:${this.port}${path}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${value.error}: ${value.message}`);
    return value;
  }
}
