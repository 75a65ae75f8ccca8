// A thread's summary has only the first 20 messages of its queue.

import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { busyThread } from "./support/scenes";
import { expectText, gone, type Tab } from "./support/tab";
import { test } from "./support/test";

const MESSAGES = Array.from({ length: 24 }, (_, index) => `message ${index + 1}`);

const rowOf = (tab: Tab, text: string) => tab.list("Queue").getByRole("listitem").filter({ hasText: text });
const textsOf = (tab: Tab) => tab.list("Queue").locator(".clip").allInnerTexts();
const editorOf = (tab: Tab) => tab.page.getByRole("textbox", { name: "Queued message" });

test("a long queue is counted, and its last messages are moved, edited and removed", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  await tab.open(await busyThread(stage, ...MESSAGES));
  const tail = async () => (await textsOf(tab)).slice(20);
  await expectText(tab.list("Queue")).toContain("message 20 Queued 24 messages in all");
  await expectAccessible(tab.page);
  await tab.button("Show all").click();
  await expect.poll(() => textsOf(tab)).toEqual(MESSAGES);

  await rowOf(tab, "message 24").getByLabel("Move up").click();
  await expect.poll(tail).toEqual(["message 21", "message 22", "message 24", "message 23"]);
  await rowOf(tab, "message 22").getByLabel("Edit").click();
  await editorOf(tab).fill("reworded");
  await tab.button("Save").click();
  await expect.poll(tail).toEqual(["message 21", "reworded", "message 24", "message 23"]);
  await rowOf(tab, "message 21").getByLabel("Remove").click();
  await expect.poll(tail).toEqual(["reworded", "message 24", "message 23"]);
  await expectText(tab.list("Queue")).toContain("23 messages in all");

  await tab.button("Show fewer").click();
  await expect.poll(tail).toEqual([]);
});

test("an edit far back in the queue is called not sent only once its message has left", async ({
  stage,
  signIn,
}) => {
  const thread = await busyThread(stage, ...MESSAGES);
  const tab = await signIn();
  const other = await signIn();
  await tab.open(thread);
  await tab.button("Show all").click();
  await rowOf(tab, "message 23").getByLabel("Edit").click();
  await editorOf(tab).fill("words that wait");
  await tab.press("Escape");
  await rowOf(tab, "message 22").getByLabel("Edit").click();
  await editorOf(tab).fill("words that are left over");
  expect(await tab.button("Save").isEnabled()).toBe(true);
  await gone(tab.list("Written but not sent"));

  await other.open(thread);
  await other.button("Show all").click();
  await rowOf(other, "message 22").getByLabel("Remove").click();
  await tab.page.getByText("This message has left the queue.").waitFor();
  await tab.press("Escape");
  await expectText(tab.list("Written but not sent")).toBe(
    "Not sent: words that are left over Use as a message",
  );
});
