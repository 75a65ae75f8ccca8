// Threads coming into abide, going out of it, and moving.

import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { say } from "./support/stage";
import { expectText, gone } from "./support/tab";
import { test } from "./support/test";

test("the first run offers to import, which says what it skipped and gives threads to continue", async ({
  stage,
  signIn,
}) => {
  await stage.run("claude", "-p", "torn talk");
  await stage.sh('for file in ~/.claude/projects/*/*.jsonl; do echo "{torn" >> $file; done');
  await stage.run("claude", "-p", "second talk");
  await stage.run("claude", "-p", "third talk");
  const tab = await signIn();
  await tab.page.getByText("3 conversations from claude").waitFor();
  await tab.page.getByRole("link", { name: "Import…" }).click();
  const row = (title: string) => tab.list("Conversations").getByRole("listitem").filter({ hasText: title });
  await row("third talk").getByRole("button", { name: "Import" }).click();
  await expectText(row("third talk")).toMatch(/2 items added Open$/);
  await expectText(tab.sidebar.getByRole("listitem")).toMatch(/^third talk \w+$/);

  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await tab.page.context().route("**/api/imports", (route) => released.then(() => route.continue()));
  await tab.button("Import all").click();
  await tab.page.getByText("Importing 1 of 2").waitFor();
  await expectAccessible(tab.page);
  await tab.lookAway();
  await tab.button("Stop").click();
  release();
  await tab.page.getByText("1 to import").waitFor();
  await tab.lookAway();
  await tab.button("Import all").click();
  await tab.page.getByText("nothing left to import · 1 line skipped").waitFor();
  await expectText(row("torn talk")).toMatch(/2 items added Skipped 1 line: \w/);

  await row("second talk").getByRole("link", { name: "Open" }).click();
  await tab.send("go on");
  await expectText(tab.transcript).toMatch(/^second talk Worked for \d+s ack go on Worked for \d+s ack$/);
  expect(JSON.stringify(await stage.lastSent())).toContain("second talk");

  await tab.choose("Thread actions", "Delete");
  await tab.button("Delete").click();
  await tab.page.getByRole("heading", { name: "New thread" }).waitFor();
  await tab.go("/import");
  await row("second talk").getByRole("button", { name: "Import" }).click();
  await expectText(row("second talk")).toMatch(/4 items added Open$/);
});

test("a thread is exported, and then deleted from every open tab", async ({ stage, signIn }) => {
  await stage.replies([say("A secret answer.")]);
  const thread = await stage.start("Tell me: why?");
  await stage.settled(thread);
  const [tab, other] = [await signIn(), await signIn()];
  await tab.open(thread);
  await other.open(thread);
  const exported = async (entry: string) => {
    const [file] = await Promise.all([
      tab.page.waitForEvent("download"),
      tab.choose("Thread actions", entry),
    ]);
    return [file.suggestedFilename(), readFileSync(await file.path(), "utf8")];
  };
  expect(await exported("Export as Markdown")).toEqual([
    "tell-me-why.md",
    expect.stringMatching(/^# .*secret/s),
  ]);
  const [, json] = await exported("Export as JSON");
  expect(JSON.parse(json).responses[0].answer).toBe("A secret answer.");

  await tab.composer.fill("a secret draft");
  await tab.choose("Thread actions", "Delete");
  await expectText(tab.page.getByRole("dialog")).toMatch(
    /Goes Its transcript.* Stays The files in ~\/project/,
  );
  await expectAccessible(tab.page);
  // Enter must not be what deletes.
  await tab.press("Enter");
  await gone(tab.page.getByRole("dialog"));
  expect((await stage.show(thread)).title).toBe("Tell me: why?");
  await tab.choose("Thread actions", "Delete");
  await tab.button("Delete").click();

  await tab.page.getByRole("heading", { name: "New thread" }).waitFor();
  await other.page.getByText("This host has no such thread.").waitFor();
  for (const { sidebar } of [tab, other]) await gone(sidebar.getByText("Tell me"));
  expect(await tab.page.evaluate(() => JSON.stringify(localStorage))).not.toContain("secret");
});

test("a thread whose folder has moved is pointed at the new place, and goes on", async ({
  stage,
  signIn,
}) => {
  stage.write("../old/file", "");
  const thread = await stage.start("first", "--dir", `${stage.home}/old`);
  await stage.settled(thread);
  await stage.abide("host", "stop");
  await stage.sh("mv ~/old ~/new");
  const tab = await signIn();
  await tab.open(thread);
  await tab.send("second");
  await expectText(tab.region("Paused")).toMatch(/old, is gone/);
  await tab.button("Find the folder…").click();
  await tab.page.getByRole("option", { name: "new" }).click();
  await tab.button("Choose new").click();
  await expectText(tab.transcript).toMatch(/second Worked for \d+s ack$/);
  await tab.page.getByText("~/new · claude").waitFor();
});

test("Settings shows what the host keeps on its disk", async ({ stage, signIn }) => {
  const tab = await signIn();
  stage.write("../abide/worktrees/stray/big", "x".repeat(2_500_000));
  await tab.go("/settings");
  await expectText(tab.list("Your data")).toMatch(/^Journal [\d.]+ [kM]B .*Worktrees 2\.5 MB .*abide backup/);
});
