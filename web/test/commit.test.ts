// A commit holds each file as the user saw it, or is not made.

import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { Hand } from "./support/hand";
import { bash, hold, type Stage, say } from "./support/stage";
import { expectText, gone, type Tab } from "./support/tab";
import { test } from "./support/test";

/** A finished thread that ran `command` in a repository, where the user has an uncommitted file of their own. */
async function threadThatRan(stage: Stage, command: string): Promise<string> {
  stage.allow("Bash");
  stage.write("a.txt", "one\n");
  await stage.commitAll();
  stage.write("mine.txt", "the user's own\n");
  await stage.replies([bash(command)], [say("Done.")]);
  const thread = await stage.start("go");
  await stage.settled(thread);
  return thread;
}

const messageOf = (tab: Tab) => tab.page.getByLabel("Commit message");
const commits = (stage: Stage) => stage.sh("git log --format=%s");

test("a file that changed after the user looked is shown anew, and the message and the ticks are kept", async ({
  stage,
  signIn,
}) => {
  const thread = await threadThatRan(stage, "echo two >> a.txt; echo b > b.txt; echo c > c.txt");
  const tab = await signIn();
  await tab.go(`/t/${thread}?changes=thread`);
  await expectText(tab.region("Changed files")).toContain("+ two");
  stage.write("a.txt", "one\ntwo\nunseen\n");
  await tab.button("Commit…").click();
  await messageOf(tab).fill("Count on");
  await tab.page.getByRole("checkbox", { name: "c.txt" }).uncheck();
  await tab.button("Commit 2 files").click();
  await gone(tab.page.getByRole("dialog"));
  expect(await commits(stage)).toBe("first");
  await expectText(tab.page.getByRole("alert")).toMatch(/^Nothing was committed, since a.txt changed/);
  await expectText(tab.region("Changed files")).toContain("+ unseen");
  await expectAccessible(tab.page);

  await tab.button("Commit…").click();
  expect(await messageOf(tab).inputValue()).toBe("Count on");
  await tab.button("Commit 2 files").click();
  await tab.page.getByText("Committed 2 files").waitFor();
  await gone(tab.page.getByText("Nothing was committed"));
  expect(await stage.sh("git show --format=%s --name-only; git show HEAD:a.txt")).toBe(
    "Count on\n\na.txt\nb.txt\none\ntwo\nunseen",
  );
  await tab.button("Commit…").click();
  expect(await messageOf(tab).inputValue()).toBe("");
});

test("a diff that is read again behind the dialog does not count as seen", async ({ stage, signIn }) => {
  const thread = await threadThatRan(stage, "echo two >> a.txt");
  const tab = await signIn();
  await tab.go(`/t/${thread}?changes=thread`);
  await tab.button("Commit…").click();
  await messageOf(tab).fill("Count on");
  await tab.button("Commit 1 file").waitFor();
  await stage.replies([bash("echo unseen >> a.txt")]);
  await stage.abide("send", thread, "more");
  await expectText(tab.page.locator(".files")).toContain("+ unseen");
  await tab.button("Commit 1 file").click();
  await gone(tab.page.getByRole("dialog"));
  expect(await commits(stage)).toBe("first");
});

test("a click does not begin a commit of a diff that came just before it", async ({ stage, signIn }) => {
  const thread = await threadThatRan(stage, "echo two >> a.txt");
  await stage.replies([hold("edit"), bash("echo unseen >> a.txt")]);
  await stage.abide("send", thread, "--detach", "more");
  await stage.reached("edit");
  const tab = await signIn();
  await tab.go(`/t/${thread}?changes=thread`);
  const hand = await Hand.on(tab);
  const point = await hand.aimAt(tab.button("Commit…"));
  const at = Date.now();
  await stage.release("edit");
  await expectText(tab.region("Changed files")).toContain("+ unseen");
  await hand.click(point, at);
  expect(await tab.page.getByRole("dialog").count()).toBe(0);
});

test("a file that comes back under a renamed one's old name is not committed unseen", async ({
  stage,
  signIn,
}) => {
  const thread = await threadThatRan(stage, "mv a.txt b.txt");
  const tab = await signIn();
  await tab.go(`/t/${thread}?changes=thread`);
  await expectText(tab.region("Changed files")).toContain("renamed");
  stage.write("a.txt", "unseen\n");
  await tab.button("Commit…").click();
  await messageOf(tab).fill("Rename");
  await tab.button("Commit 2 files").click();
  await gone(tab.page.getByRole("dialog"));
  expect(await commits(stage)).toBe("first");
  await expectText(tab.region("Changed files")).toContain("+ unseen");
});

test("a commit's message outlasts a hook's refusal, its dialog and a reload", async ({ stage, signIn }) => {
  const thread = await threadThatRan(stage, "echo two >> a.txt");
  await stage.sh("ln -s /bin/false .git/hooks/pre-commit");
  const tab = await signIn();
  await tab.go(`/t/${thread}?changes=thread`);
  await tab.button("Commit…").click();
  await messageOf(tab).fill("Count on");
  await tab.button("Commit 1 file").click();
  await expectText(tab.page.getByRole("dialog").getByRole("alert")).toMatch(/commit failed/);
  await tab.press("Escape");
  await tab.page.reload();
  await tab.button("Commit…").click();
  expect(await messageOf(tab).inputValue()).toBe("Count on");
});
