import { expect } from "vitest";
import { Hand } from "./support/hand";
import { holdCalls, Writes } from "./support/network";
import { expectText, gone } from "./support/tab";
import { test } from "./support/test";

const OPENING = "I am abide's demo agent";

test("a thread starts on the chosen machine once the user agrees, and completes that machine's files", async ({
  stage,
  big,
  signIn,
}) => {
  big.configure('copy = [".env"]\nsetup = "touch only-there.txt"');
  const tab = await signIn();
  await tab.go(`/new?dir=${stage.project}`);
  const agents = tab.page.waitForResponse(/api\/agents.*machine=big/);
  await tab.choose("Machine: default", "big");
  await agents;
  await tab.choose(/^Agent:/, "demo");
  await tab.send("Fix the flaky test");
  await expectText(tab.dialog).toMatch(/would send these files to big.*\.env/);

  await tab.page.reload();
  await expectText(tab.dialog).toMatch(/\.env/);
  expect(await tab.dialog.innerText()).not.toContain("--yes");
  expect(await stage.abide("list", "--json")).toBe("[]");
  await tab.button("Agree and go on").click();
  await tab.sidebar.getByRole("link", { name: /Fix the flaky test big/ }).click();
  await tab.page.getByRole("link", { name: "On big", exact: true }).waitFor();
  await tab.shows(OPENING);

  // Both machines are one computer here, so the file alone would not show which was asked.
  const files = tab.page.waitForRequest(/api\/files.*machine=big/);
  await tab.composer.fill("see @only");
  await files;
  await tab.page.getByRole("option", { name: "only-there.txt" }).waitFor();
});

test("a move asks first, is made once, shows its step over a reload, and names what stays", async ({
  stage,
  big,
  signIn,
}) => {
  big.configure(`copy = [".env"]\nsetup = "cat ${stage.home}/gate"`);
  await stage.sh("mkfifo ../gate; echo notes.log >> .gitignore; touch notes.log");
  const thread = await stage.start("go", "--agent", "demo");
  const [tab, other] = [await signIn(), await signIn()];
  await tab.open(thread);
  await other.open(thread);
  const writes = new Writes(tab);
  const hand = await Hand.on(tab);

  await tab.choose("Thread actions", "Move to another machine…");
  await tab.button("Move to big").click();
  await expectText(tab.dialog).toMatch(/would send these files to big/);
  await hand.doubleClick(tab.button("Agree and go on"), () => gone(tab.dialog));
  await expectText(tab.list("Move")).toBe("Moving to big · Making big ready");
  expect(await writes.take(), "one that was refused, and one that was agreed").toHaveLength(2);
  await other.page.reload();
  await expectText(other.list("Move")).toBe("Moving to big · Making big ready");

  await stage.sh(": > ../gate");
  await expectText(tab.page.locator(".toast")).toMatch(/did not come along.*notes\.log/);
  await other.page.getByRole("link", { name: "On big", exact: true }).waitFor();
  await gone(other.list("Move"));
});

test("a thread whose machine does not answer says so, holds what is sent, and can abandon it", async ({
  stage,
  big,
  signIn,
}) => {
  const thread = await stage.start("Fix the flaky test", "--agent", "demo", "--on", "big");
  const tab = await signIn();
  // Nothing but the page of machines may wait for their list.
  const machines = await holdCalls(tab, "**/api/machines");
  await tab.open(thread);
  await tab.shows(OPENING);

  big.cutLink();
  const card = tab.region("Unreachable");
  await expectText(card).toMatch(/^big is out of reach .*the machine is <b>off<\/b>.* Last contact/);
  await tab.sidebar.getByRole("img", { name: "unreachable" }).waitFor();
  await tab.send("and then this");
  await expectText(card).toContain("Pending until it answers: a message.");
  await tab.button("Stop").click();
  await expectText(card).toMatch(/Pending until it answers: .*a stop/);
  await tab.button("Abandon…").waitFor();

  await tab.page.getByRole("link", { name: "On big, which does not answer" }).click();
  machines.release();
  await expectText(tab.region("local")).toMatch(/claude.* Answers/);
  await expectText(tab.region("big")).toMatch(/Through a command Does not answer .*<b>off<\/b>/);
  await tab.region("big").getByRole("link", { name: "Fix the flaky test" }).click();

  await tab.button("Abandon…").click();
  await expectText(tab.dialog).toContain("only if big is gone for good");
  await tab.button("Abandon and move to local").click();
  await tab.shows("Abandoned big.");
  await gone(card);
  await gone(tab.page.getByRole("link", { name: /^On big/ }));
});

test("a thread at rest is offered Abandon once a move finds that its machine is gone", async ({
  stage,
  big,
  signIn,
}) => {
  const thread = await stage.start("go", "--agent", "demo", "--on", "big");
  await stage.abide("stop", thread);
  await expect.poll(async () => JSON.parse(await stage.abide("machines", "--json"))[1].threads).toEqual([]);
  big.cutLink();
  const tab = await signIn();
  await tab.open(thread);

  await tab.choose("Thread actions", "Move to another machine…");
  await tab.button("Move to local").click();
  await expectText(tab.dialog.getByRole("alert")).toContain("Cannot reach big");
  await tab.button("Abandon big…").click();
  await tab.lookAway();
  await tab.button("Abandon and move to local").click();
  await expectText(tab.page.locator(".toast")).toContain("Abandoned big.");
});
