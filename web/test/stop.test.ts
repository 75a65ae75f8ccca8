// Stop goes at once, and nothing that the user sent before it starts work afterwards.

import { expect } from "vitest";
import { holdCalls, Writes } from "./support/network";
import { askingThread, busyThread, NOTES } from "./support/scenes";
import { hold, say } from "./support/stage";
import { expectText, gone, type Tab } from "./support/tab";
import { test } from "./support/test";

/** Sends a message with files, whose upload does not end until the test releases it. */
async function beginUpload(tab: Tab, text: string, files = [NOTES]) {
  const uploads = await holdCalls(tab, "**/api/uploads");
  await tab.attach(files);
  await expect.poll(() => tab.button("Remove notes.txt").count()).toBe(files.length);
  await tab.send(text);
  await uploads.reached();
  return uploads;
}

test("Stop does not wait for an upload, whose message comes back to the composer", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  const thread = await busyThread(stage);
  await tab.open(thread);
  const writes = new Writes(tab);
  const uploads = await beginUpload(tab, "read these", Array(7).fill(NOTES));
  await tab.send("and then this");
  await tab.button("Stop").click();
  await tab.shows("Stopped after");
  uploads.release();

  // Seven uploads at once would take all of the browser's connections to the host.
  expect(await writes.take()).toEqual(["POST uploads", "POST threads/stop"]);
  expect(await tab.composer.inputValue()).toBe("read these\n\nand then this");
  await expectText(tab.page.locator(".toast")).toContain("back in the composer");
  await tab.composer.press("Enter");
  await expectText(tab.transcript).toMatch(/notes\.txt.* ack$/);
  expect(await stage.heard()).toHaveLength(2);
});

test("a message that Stop overtakes on its way to the host is stopped too", async ({ stage, signIn }) => {
  const tab = await signIn();
  const thread = await busyThread(stage);
  await stage.replies([say("Busy again. "), hold("more work")]);
  await tab.open(thread);
  const writes = new Writes(tab);
  const messages = await holdCalls(tab, "**/messages");
  await tab.send("slow words");
  await messages.reached();
  await tab.button("Stop").click();
  await tab.shows("Stopped after");
  messages.release();

  expect(await writes.take()).toEqual(["POST threads/messages", "POST threads/stop", "POST threads/stop"]);
  await tab.page.getByText("slow words").waitFor();
  await expect.poll(async () => (await stage.show(thread)).state).toBe("idle");
});

test("while the host is away, Stop calls back the answer and the message that were held before it", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  await tab.open(await askingThread(stage, "touch made"));
  await tab.ready(tab.button("Allow"));
  await stage.killHost();
  await tab.page.getByText("The host is away").waitFor();
  await tab.button("Allow").click();
  await tab.send("go on");
  await tab.button("Stop").click();
  await expectText(tab.list("Not sent yet")).toMatch(/^(Stop Sends when the host is back ?)+$/);
  await stage.abide("host", "start");
  await tab.shows("Stopped after");
  expect(stage.has("made")).toBe(false);
  expect(await tab.composer.inputValue()).toBe("go on");
});

test("an upload delays neither a denial, nor a change of mode, nor another thread", async ({
  stage,
  signIn,
}) => {
  const other = await stage.start("other");
  await stage.settled(other);
  const tab = await signIn();
  await tab.open(await askingThread(stage, "touch made"));
  const uploads = await beginUpload(tab, "read this");
  await tab.button("Deny").click();
  await gone(tab.region("Request"));
  await tab.choose(/^Mode:/, "Changes nothing");
  await tab.button("Mode: Plan").waitFor();
  await tab.sidebar.getByText("other").click();
  await tab.shows("other");
  await tab.send("more");
  await expectText(tab.transcript).toMatch(/more Worked for \d+s ack$/);
  uploads.release();
  await expect.poll(async () => (await stage.heard()).at(-1)).toContain("read this");
});
