// What the user agrees to is on the screen first: a folder's code, a mode, a provider, and work that is still to come.

import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { busyThread, plantHook, threadWithOtherProvider, threadWithWakeUps } from "./support/scenes";
import { type Stage, tool } from "./support/stage";
import { expectText, gone } from "./support/tab";
import { test } from "./support/test";

test("a folder's hook is shown, and runs only once the folder is trusted", async ({ stage, signIn }) => {
  plantHook(stage, "touch hooked");
  const tab = await signIn();
  const request = tab.region("Request");
  await tab.go(`/new?dir=${stage.project}`);
  await tab.send("what is this?");
  await expectText(request.locator("pre")).toContain("touch hooked");
  expect(await request.getByRole("button").count()).toBe(2);
  expect(await request.getByRole("textbox").count()).toBe(0);
  await expectAccessible(tab.page);
  await tab.button("Do not start").click();
  await tab.shows("Stopped");
  expect(stage.has("hooked")).toBe(false);
  expect(await stage.heard()).toEqual([]);

  await tab.send("go on then");
  await tab.button("Trust this folder").click();
  await tab.shows("ack");
  await expect.poll(() => stage.has("hooked")).toBe(true);
});

test("a hook that looks like a diff is shown whole, and no key trusts it", async ({ stage, signIn }) => {
  plantHook(stage, "touch hooked\n@@ -1 +1 @@\n+harmless");
  const tab = await signIn();
  const thread = await stage.start("go");
  await tab.open(thread);
  await expectText(tab.region("Request")).toMatch(/touch hooked.*@@ -1 \+1 @@.*\+harmless/);
  await tab.ready(tab.region("Request").getByRole("button").last());
  await tab.press("ControlOrMeta+Enter");
  await tab.button("Do not start").click();
  await tab.shows("Stopped");
  expect(stage.has("hooked")).toBe(false);
});

test("a mode that the running turn cannot take up is not shown as in force", async ({ stage, signIn }) => {
  const tab = await signIn();
  await tab.open(await busyThread(stage));
  await tab.choose(/^Mode:/, "Asks nothing");
  await tab.button("Mode: Ask → Full").waitFor();
  const note = tab.page.getByText("Still in Ask mode. Full applies once the work in hand ends.");
  await note.waitFor();
  await expectAccessible(tab.page);
  await stage.release("work");
  await tab.button("Mode: Full").waitFor();
  await gone(note);
});

test("an imported conversation goes to another provider only on Continue", async ({ stage, signIn }) => {
  const thread = await threadWithOtherProvider(stage);
  const tab = await signIn();
  await tab.open(thread);
  await tab.send("second");
  await expectText(tab.region("Paused")).toMatch(
    /^Send this conversation to another provider\? .*stand-in.*Continuing sends all of it to other/,
  );
  await expectAccessible(tab.page);
  expect(await stage.heard()).toHaveLength(1);
  await tab.button("Continue").click();
  await gone(tab.region("Paused"));
  await expect.poll(async () => (await stage.heard()).at(-1)).toContain("second");
});

/** What Claude Code itself says that it has scheduled. */
async function ownList(stage: Stage, thread: string) {
  await stage.replies([tool("CronList", {})]);
  await stage.abide("send", thread, "list them");
  return (await stage.heard()).at(-1);
}

test("a wake-up shows as scheduled and not as running, and is cancelled", async ({ stage, signIn }) => {
  const thread = await threadWithWakeUps(stage, "check the build");
  const tab = await signIn();
  await tab.open(thread);
  await expectText(tab.page.locator(".dock .tray")).toMatch(/^Wake-up \(.+\): check the build Scheduled$/);
  expect(await ownList(stage, thread)).toContain("check the build");
  await tab.button(/^Stop Wake-up/).click();
  await gone(tab.list("Background work"));
  expect(await ownList(stage, thread)).not.toContain("check the build");
});

test("several wake-ups of an idle thread are cancelled together", async ({ stage, signIn }) => {
  const thread = await threadWithWakeUps(stage, "check the build", "check the logs");
  const tab = await signIn();
  await tab.open(thread);
  await tab.page.locator(".dock .tray").waitFor();
  // The host would refuse to stop one of them alone.
  expect(await tab.button(/^Stop Wake-up/).count()).toBe(0);
  await expectAccessible(tab.page);
  await tab.button("Stop all work").click();
  await gone(tab.list("Background work"));
  expect(await ownList(stage, thread)).not.toContain("check the");
});

test("the menu stops an idle thread that has a wake-up", async ({ stage, signIn }) => {
  const thread = await threadWithWakeUps(stage, "check the build");
  const tab = await signIn();
  await tab.open(thread);
  await tab.choose("Thread actions", "Stop all work");
  await gone(tab.list("Background work"));
  expect(await ownList(stage, thread)).not.toContain("check the build");
});
