// A gesture acts only on what was on the screen before it began. Double clicks are in double-click.test.ts.

import { expect } from "vitest";
import { Hand } from "./support/hand";
import { holdCalls, Writes } from "./support/network";
import { askingThread, busyThread, threadWithRequests } from "./support/scenes";
import { bash, fail, hold, say } from "./support/stage";
import { expectText, gone } from "./support/tab";
import { PHONE, test } from "./support/test";

test("a click does not allow a request that took another's place just before it", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  const thread = await threadWithRequests(stage, "A", "B");
  await tab.open(thread);
  await tab.button("1 of 2").waitFor();
  const hand = await Hand.on(tab);
  const writes = new Writes(tab);
  const allow = await hand.aimAt(tab.button("Allow"));
  const other = await signIn();
  await other.open(thread);
  await other.ready(other.button("Deny"));

  const beforeItCame = Date.now();
  await other.button("Deny").click();
  await gone(tab.button("1 of 2"));
  await hand.click(allow, beforeItCame + 300);
  expect(await writes.take()).toEqual([]);

  await hand.click(await hand.aimAt(tab.button("Allow")));
  await tab.shows("Done.");
  expect(["A", "B"].filter(stage.has)).toHaveLength(1);
});

test("a click does not remove a queued message that slid under the pointer", async ({ stage, signIn }) => {
  const tab = await signIn();
  const thread = await busyThread(stage, "one", "two");
  await tab.open(thread);
  const hand = await Hand.on(tab);
  const writes = new Writes(tab);
  const removeTwo = await hand.aimAt(tab.button("Remove").last());
  const beforeItMoved = Date.now();
  await stage.abide("send", thread, "--detach", "three");
  await tab.list("Queue").getByText("three").waitFor();
  await hand.click(removeTwo, beforeItMoved + 300);
  expect(await writes.take()).toEqual([]);
});

test("Ctrl+Enter does not allow a request that has only just appeared", async ({ stage, signIn }) => {
  await stage.replies([hold("think"), bash("touch made")], [say("Done.")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  await stage.reached("think");
  const hand = await Hand.on(tab);
  const writes = new Writes(tab);
  const beforeItCame = Date.now();
  await stage.release("think");
  await tab.region("Request").waitFor();
  await hand.pressEnter({ withControl: true, at: beforeItCame + 300 });
  expect(await writes.take()).toEqual([]);

  // On a quick host the next press would otherwise be the second half of a double one.
  await tab.lookAway();
  await tab.ready(tab.button("Allow"));
  await hand.pressEnter({ withControl: true });
  await tab.shows("Done.");
});

test("a Ctrl+Enter that is meant for something written never allows a request", async ({ stage, signIn }) => {
  stage.write("a.txt", "one\n");
  await stage.commitAll();
  stage.write("a.txt", "two\n");
  const tab = await signIn({ viewport: { width: 1600, height: 900 } });
  await tab.open(await askingThread(stage, "touch made"));
  const hand = await Hand.on(tab);
  const writes = new Writes(tab);
  await tab.ready(tab.button("Allow"));

  // The message is written, but the focus has left it.
  await tab.composer.fill("do not run that");
  await tab.transcript.focus();
  await hand.pressEnter({ withControl: true });
  expect(await writes.take()).toEqual([]);

  // The key is struck twice, and then held.
  await tab.composer.fill("please do not");
  await hand.pressEnterTwice({ withControl: true }, () => tab.list("Queue").waitFor());
  await tab.ready(tab.button("Allow"));
  await hand.pressEnter({ withControl: true, isHeld: true });
  expect(await writes.take()).toEqual(["POST threads/messages"]);

  // It is struck twice to finish a comment.
  await tab.button("Changes").click();
  await tab.choose(/^Changes of/, "Uncommitted");
  await tab.button("Comment on line 1 of a.txt").click();
  await tab.page.keyboard.type("why?");
  await tab.ready(tab.button("Allow"));
  await hand.pressEnterTwice({ withControl: true }, () => gone(tab.page.locator("textarea:focus")));
  expect(await writes.take()).toEqual([]);
});

test("an Enter that is doubled or held does not go on to send the draft", async ({ stage, signIn }) => {
  const tab = await signIn();
  const thread = await stage.start("hello");
  await stage.settled(thread);
  await tab.open(thread);
  const hand = await Hand.on(tab);
  const writes = new Writes(tab);
  await tab.composer.fill("half a thought");
  await tab.press("ControlOrMeta+k");
  await tab.page.keyboard.type("dark theme");
  await hand.pressEnterTwice({}, () => gone(tab.page.getByRole("dialog")));
  expect(await writes.take()).toEqual([]);

  await tab.composer.fill("/compac");
  await tab.page.getByRole("option", { name: /^\/compact/ }).waitFor();
  await hand.pressEnter();
  await hand.pressEnter({ isHeld: true });
  expect(await writes.take()).toEqual([]);
  expect(await tab.composer.inputValue()).toBe("/compact ");
});

test("quick taps on different things that were there all count, and so does a later one on the same", async ({
  stage,
  signIn,
}) => {
  stage.write("a.txt", "one\n");
  await stage.commitAll();
  for (const name of ["b", "c", "d"]) stage.write(`${name}.txt`, "new\n");
  const thread = await stage.start("hello");
  await stage.settled(thread);
  const tab = await signIn(PHONE);
  await tab.go(`/t/${thread}?changes=uncommitted`);
  await tab.button("Commit…").tap();
  await tab.button("Commit 3 files").waitFor();
  const hand = await Hand.on(tab);
  const boxes = tab.page.getByRole("checkbox");
  const first = await hand.aimAt(boxes.nth(0));
  const second = await hand.aimAt(boxes.nth(1));
  const at = Date.now() - 1000;
  await hand.click(first, at);
  await hand.click(second, at + 150);
  await tab.button("Commit 1 file").waitFor();
  await hand.click(second, at + 900);
  await tab.button("Commit 2 files").waitFor();
  expect(await boxes.nth(1).isChecked()).toBe(true);
});

test("Continue, clicked again while the host is slow, shows no error", async ({ stage, signIn }) => {
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.replies([fail(501)], [say("Through."), hold("work")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  const writes = new Writes(tab);
  const calls = await holdCalls(tab, "**/continue");
  await tab.button("Continue").click();
  await calls.reached();
  await tab.lookAway();
  await tab.button("Continue").click();
  calls.release();
  await tab.shows("Through.");
  expect(await writes.take()).toEqual(["POST threads/continue"]);
  await expectText(tab.page.locator(".toast")).toBe("");
});
