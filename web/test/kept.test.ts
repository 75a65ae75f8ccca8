// What the user typed or chose is never lost or replaced.

import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { holdCalls } from "./support/network";
import { askColour, busyThread, NOTES, threadWithRequests } from "./support/scenes";
import { expectText, gone, type Tab } from "./support/tab";
import { DESKTOP, test } from "./support/test";

test("a new thread's choices outlast other screens and a reload, and go once it has started", async ({
  stage,
  signIn,
}) => {
  stage.write("../chosen/file", "");
  await stage.commitAll(`${stage.home}/chosen`);
  await stage.abide("run", "earlier");
  const tab = await signIn();
  await tab.go(`/new?dir=${stage.home}/chosen`);
  await tab.choose(/^Mode:/, "Changes nothing");
  await tab.choose(/^Agent:/, "demo");
  await tab.button("Worktree").click();
  await tab.composer.fill("a plan, please");
  await tab.sidebar.getByText("earlier").click();
  await tab.sidebar.getByRole("link", { name: "New thread", exact: true }).click();
  await tab.page.reload();

  await expectText(tab.page.locator(".where")).toBe("~/chosen demo Worktree");
  await tab.composer.press("Enter");
  await tab.transcript.waitFor();
  expect(await stage.show(tab.page.url().split("/").at(-1) as string)).toMatchObject({
    project: `${stage.home}/chosen`,
    agent: "demo",
    mode: "plan",
    branch: expect.any(String),
  });
  await tab.go("/new");
  await tab.button("Mode: default").waitFor();
  expect(await tab.button("Worktree").getAttribute("aria-pressed")).toBe("false");
});

test("a draft keeps the folder that it was written for, though a thread starts elsewhere", async ({
  stage,
  signIn,
}) => {
  stage.write("../elsewhere/file", "");
  await stage.abide("run", "earlier");
  const tab = await signIn();
  await tab.button("Folder: ~/project").waitFor();
  await tab.composer.fill("for the project");
  await stage.abide("run", "--dir", `${stage.home}/elsewhere`, "later");
  await tab.page.reload();
  await tab.sidebar.getByText("later").waitFor();
  await expectText(tab.button(/^Folder:/)).toBe("~/project");
});

test("a new thread shows no other folder's mode, and starts in the mode that it shows", async ({
  stage,
  signIn,
}) => {
  stage.write("../strict/file", "");
  await stage.abide("run", "--dir", `${stage.home}/strict`, "first");
  await stage.abide("run", "second");
  const configure = (mode: string) =>
    stage.write("../abide/config.toml", `[projects."${stage.project}"]\nmode = "${mode}"\n`);
  configure("full");
  const tab = await signIn();
  await tab.button("Mode: Full").waitFor();
  const defaults = await holdCalls(tab, /api\/agents.*strict/);
  await tab.choose(/^Folder:/, "strict");
  await defaults.reached();
  expect(await tab.button(/^Mode:/).innerText()).not.toBe("Full");
  defaults.release();
  await tab.button("Mode: default").waitFor();

  configure("plan");
  await tab.go(`/new?dir=${stage.project}`);
  await tab.button("Mode: Plan").waitFor();
  configure("full");
  await tab.send("only plan");
  await tab.transcript.waitFor();
  await expectText(tab.button(/^Mode:/)).toBe("Plan");
});

test("a dialog with text in it outlasts a drag out of it, and a stray click beside it", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  await tab.open(await stage.start("hello"));
  await tab.choose("Thread actions", "Rename");
  const name = tab.page.getByRole("textbox", { name: "Rename the thread" });
  await name.press("End");
  await name.hover();
  await tab.page.mouse.down();
  await tab.page.mouse.move(20, 400);
  await tab.page.mouse.up();
  expect(await name.count()).toBe(1);
  await name.fill("a better name");
  await tab.page.mouse.click(20, 600);
  expect(await name.inputValue()).toBe("a better name");

  await tab.press("Escape");
  await tab.choose("Thread actions", "Rename");
  await tab.page.mouse.click(20, 600);
  await gone(name);
});

test("a typed answer outlasts a choice, a reload and a restart", async ({ stage, signIn }) => {
  await stage.replies([askColour()]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  const own = tab.page.getByLabel(/^Your own answer/);
  await own.fill("a warm grey");
  await tab.page.getByRole("radio", { name: "Blue" }).check();
  expect(await own.inputValue()).toBe("a warm grey");
  await tab.page.reload();
  expect(await own.inputValue()).toBe("a warm grey");
  await stage.killEverything();
  await tab.page.getByText("The host is away").waitFor();
  await stage.abide("host", "start");
  await gone(tab.page.getByText("The host is away"));

  await own.press("End");
  await tab.page.keyboard.type("!");
  await tab.button("Answer").click();
  await expect.poll(async () => (await stage.heard()).at(-1)).toContain("a warm grey!");
  await expect.poll(() => tab.page.evaluate(() => JSON.stringify(localStorage))).not.toContain("grey");
});

test("a typed reason stays with its request, and is offered as a message if that is settled elsewhere", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  const thread = await threadWithRequests(stage, "A", "B");
  await tab.open(thread);
  const reason = tab.page.getByLabel("Reason to deny");
  await tab.button("1 of 2").waitFor();
  await reason.fill("not in that folder");
  await tab.button("1 of 2").click();
  expect(await reason.inputValue()).toBe("");
  await tab.button("2 of 2").click();
  expect(await reason.inputValue()).toBe("not in that folder");

  await stage.abide("stop", thread);
  await tab.ready(tab.button("Use as a message"));
  await expectAccessible(tab.page);
  await tab.button("Use as a message").click();
  expect(await tab.composer.inputValue()).toBe("not in that folder");
});

test("an edit to a queued message outlasts its dialog, and the message leaving as it is saved", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  await tab.open(await busyThread(stage, "first words"));
  const editor = tab.page.getByRole("textbox", { name: "Queued message" });
  await tab.button("Edit").click();
  await editor.fill("better words");
  await tab.press("Escape");
  await tab.button("Edit").click();
  expect(await editor.inputValue()).toBe("better words");

  const edits = await holdCalls(tab, "**/queue/*");
  await tab.button("Save").click();
  await edits.reached();
  await stage.release("work");
  await gone(tab.list("Queue"));
  edits.release();
  await expectText(tab.list("Written but not sent")).toContain("better words");
});

test("text that is pasted together with a picture is kept", async ({ signIn }) => {
  const tab = await signIn({ ...DESKTOP, permissions: ["clipboard-read", "clipboard-write"] });
  await tab.composer.fill("see: ");
  await tab.page.evaluate(async () => {
    const picture = await (await fetch("/icon.png")).blob();
    const text = new Blob(["the figures"], { type: "text/plain" });
    await navigator.clipboard.write([new ClipboardItem({ "image/png": picture, "text/plain": text })]);
  });
  await tab.press("ControlOrMeta+v");
  await tab.list("Attachments").getByRole("img").waitFor();
  expect(await tab.composer.inputValue()).toBe("see: the figures");
});

/** Makes files as slow to read as a large one on a network drive, and returns how to let the reading finish. */
async function holdFileReads(tab: Tab) {
  const finish = await tab.page.evaluateHandle(() => {
    const { promise, resolve } = Promise.withResolvers<void>();
    const read = Blob.prototype.arrayBuffer;
    File.prototype.arrayBuffer = function () {
      return promise.then(() => read.call(this));
    };
    return resolve;
  });
  return () => finish.evaluate((finish) => finish());
}

test("a reload asks first while a file is still being read, and keeps it afterwards", async ({ signIn }) => {
  const tab = await signIn();
  const finishReading = await holdFileReads(tab);
  // A browser asks only on a page that the user has touched.
  await tab.composer.click();
  await tab.attach(fileURLToPath(new URL("../public/icon.png", import.meta.url)));
  await tab.list("Attachments").waitFor();
  const asked = tab.page.waitForEvent("dialog");
  const reloading = tab.page.evaluate(() => location.reload());
  const question = await asked;
  expect(question.type()).toBe("beforeunload");
  await question.dismiss();
  await reloading;

  await finishReading();
  const picture = tab.list("Attachments").getByRole("img", { name: "icon.png" });
  await picture.waitFor();
  await tab.page.reload();
  await picture.waitFor();
});

test("a message that is sent while its file is still being read has the file", async ({ stage, signIn }) => {
  const tab = await signIn();
  const thread = await stage.start("hello");
  await stage.settled(thread);
  await tab.open(thread);
  const finishReading = await holdFileReads(tab);
  await tab.attach(NOTES);
  await tab.send("read this");
  await finishReading();
  await expectText(tab.transcript).toMatch(/read this.* ack$/);
  expect((await stage.heard()).at(-1)).toContain("notes.txt");
});
