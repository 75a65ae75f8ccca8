import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { threadWithThreeResponses } from "./support/scenes";
import { say } from "./support/stage";
import { expectText, gone, type Tab } from "./support/tab";
import { test } from "./support/test";

/** Confirms the open dialog, and returns the new thread's id. */
async function confirmFork(tab: Tab): Promise<string> {
  const origin = tab.page.url();
  await tab.button("Fork").click();
  await tab.page.waitForURL((url) => url.href !== origin);
  return new URL(tab.page.url()).pathname.slice("/t/".length);
}

test("a fork has the conversation and the files of then, and links to its origin while there is one", async ({
  stage,
  signIn,
}) => {
  const origin = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(origin);
  await tab.chooseOnResponse(1, "Fork from here");
  await expectAccessible(tab.page);
  const fork = await confirmFork(tab);
  const { dir } = await stage.show(fork);
  expect([stage.has(`${dir}/two.txt`), stage.has(`${dir}/three.txt`)]).toEqual([true, false]);
  await tab.send("another way");
  await expectText(tab.transcript).toMatch(/Deux. Forked from make one another way .* ack$/);
  await expectAccessible(tab.page);

  const toOrigin = tab.page.getByRole("link", { name: "Origin: make one" });
  await toOrigin.click();
  await tab.shows("Trois.");
  await tab.page.goBack();
  await toOrigin.waitFor();
  await stage.abide("delete", origin, "--yes");
  await tab.shows("Forked from a thread that has been deleted");
  await gone(toOrigin);
});

test("a fork with another agent says that it starts from a recap", async ({ stage, signIn }) => {
  await stage.installCodex();
  const origin = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(origin);
  await tab.chooseOnResponse(0, "Fork from here");
  await tab.dialog.getByLabel("codex").check();
  await confirmFork(tab);
  await expectText(tab.page.locator(".toast")).toBe("Codex starts from a recap of the conversation.");
  await stage.replies([say("Taken over.")]);
  await tab.send("go on");
  await tab.shows("Taken over.");
  const sent = JSON.stringify(await stage.lastSent());
  expect([sent.includes("make one"), sent.includes("make two")]).toEqual([true, false]);
});

test("a fork is compared with its origin, and with another fork", async ({ stage, signIn }) => {
  const origin = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(origin);
  await tab.chooseOnResponse(0, "Fork from here");
  await confirmFork(tab);
  await tab.open(origin);
  await tab.chooseOnResponse(1, "Fork from here");
  await confirmFork(tab);

  const expectFiles = () => expectText(tab.region("Changed files").locator(".file-head"));
  await tab.button("Changes").click();
  await tab.choose(/^Changes of/, "Another fork of its origin");
  await expectFiles().toMatch(/^two.txt added \S+$/);
  await expectAccessible(tab.page);
  await tab.lookAway();
  await tab.choose(/^Changes of/, /^Its origin/);
  await expectFiles().toMatch(/^three.txt deleted \S+$/);
  await tab.page.reload();
  await expectFiles().toMatch(/^three.txt deleted \S+$/);
  // The header offers a commit as the branch's next step, but a comparison is nothing to commit.
  await expectText(tab.page.getByRole("complementary", { name: "Changes" })).not.toContain("Commit…");
});
