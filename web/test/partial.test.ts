// The feed leaves out the long parts that a socket has already carried, and the app still shows them.

import { expect } from "vitest";
import type { Update } from "../src/api/types";
import { bash, hold, say, subagent } from "./support/stage";
import { configureSynthetic } from "./support/synthetic";
import { expectText, type Tab } from "./support/tab";
import { test } from "./support/test";

/** The host leaves out only texts of over a kilobyte. */
const LONG_TEXT = "word ".repeat(300).trim();

/** Lists what the host leaves out on the tab's sockets from now on, each as "type of change: part". */
function watchKept(tab: Tab): string[] {
  const kept: string[] = [];
  tab.page.on("websocket", (socket) => {
    socket.on("framereceived", ({ payload }) => {
      const { event, data } = JSON.parse(String(payload));
      if (event !== "update") return;
      for (const change of (data as Update).threads.flatMap(({ changes }) => changes)) {
        if (change.type === "text") continue;
        for (const part of change.kept ?? []) kept.push(`${change.type}: ${part}`);
      }
    });
  });
  return kept;
}

test("a long prompt and a long request stay, in the thread and in the list", async ({ stage, signIn }) => {
  const thread = await stage.start("go");
  await stage.settled(thread);
  const tab = await signIn();
  const kept = watchKept(tab);
  await tab.open(thread);
  await stage.replies([bash(`touch ${LONG_TEXT} last`)], [say("Done.")]);
  await tab.send(`A long prompt: ${LONG_TEXT}`);
  await tab.region("Request").waitFor();

  await stage.abide("rename", thread, "a new name");
  await expectText(tab.page.getByRole("heading", { level: 1 })).toBe("a new name");
  await expect.poll(() => kept).toContain("thread: requests");
  await expectText(tab.region("Request")).toContain("word last");
  await expectText(tab.sidebar).toMatch(/a new name project · Run touch word/);

  await tab.button("Allow").click();
  await tab.shows("Done.");
  await expect.poll(() => kept).toContain("response: prompt");
  await expectText(tab.transcript).toMatch(/A long prompt: word .*Worked for/);
});

test("a long roster keeps the subagents that did not change", async ({ stage, signIn }) => {
  const names = ["one", "two", "three", "four", "five"];
  await stage.replies([hold("start"), ...names.map(subagent)], [say("Done.")]);
  for (const name of names) await stage.repliesAs(name, [say("Finished.")]);
  const thread = await stage.start("go");
  await stage.reached("start");
  const tab = await signIn();
  const kept = watchKept(tab);
  await tab.open(thread);
  await stage.release("start");

  await tab.shows("Done.");
  await expect.poll(() => kept).toContain("item: subagents");
  await expectText(tab.transcript).toMatch(/5 subagents .*one .*two .*three .*four .*five /);
});

test("a long roster outside any turn keeps its subagents too", async ({ stage, signIn }) => {
  configureSynthetic(stage);
  const thread = await stage.start("hello");
  await stage.settled(thread);
  const tab = await signIn();
  const kept = watchKept(tab);
  await tab.open(thread);
  await tab.send("strays");
  await tab.shows("Watcher 4");

  await stage.abide("rename", thread, "a new name");
  await expectText(tab.page.getByRole("heading", { level: 1 })).toBe("a new name");
  await expect.poll(() => kept).toContain("thread: subagents");
  await expectText(tab.transcript).toMatch(/4 subagents .*Watcher 1 .*Watcher 2 .*Watcher 3 .*Watcher 4/);
});
