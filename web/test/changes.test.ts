import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { bash, hold, type Stage, say } from "./support/stage";
import { allReady, expectText, gone, type Tab } from "./support/tab";
import { PHONE, test } from "./support/test";

async function repository(stage: Stage) {
  stage.allow("Bash");
  stage.write("a.txt", "one\ntwo\n");
  await stage.commitAll();
}

/** Scripts a response that runs `command`. */
const runs = (stage: Stage, command: string) => stage.replies([bash(command)], [say("Done.")]);

const panelOf = (tab: Tab) => tab.page.getByRole("complementary", { name: "Changes" });

test("a thread's changes and one response's are shown, commented on in one message, and committed", async ({
  stage,
  signIn,
}) => {
  await repository(stage);
  stage.write("mine.txt", "the user's own\n");
  await runs(stage, "sed -i s/two/2/ a.txt");
  const thread = await stage.start("first");
  await stage.settled(thread);
  await runs(stage, "echo '<b>new</b>' > b.txt");
  await stage.abide("send", thread, "second");
  const tab = await signIn();
  const files = tab.region("Changed files");
  await tab.open(thread);
  await tab.button("Changes").press("Enter");
  await panelOf(tab).press("Escape");
  await gone(panelOf(tab));
  await tab.press("Enter");
  await expectText(files).toBe("a.txt +1 −1 1 one 2 - two 2 + 2 b.txt added +1 1 + <b>new</b>");

  await tab.button("Comment on line 1 of b.txt").click();
  await tab.page.keyboard.type("no markup");
  await tab.press("Escape");
  for (let up = 0; up < 3; up++) await tab.press("ArrowUp");
  await tab.press("Enter");
  await tab.page.keyboard.type("keep this");
  await expectAccessible(tab.page);
  await tab.page.reload();
  await tab.button("Show what this response changed").first().click();
  // The comment on b.txt shows though its file does not.
  await expectText(files).toBe("b.txt:1 <b>new</b> a.txt +1 −1 1 one 2 - two 2 + 2");
  await tab.button("Send 2 comments").click();
  await tab.shows("ack");
  expect((await stage.heard()).at(-1)).toContain(
    "a.txt:2 (a removed line)\n> two\nkeep this\n\nb.txt:1\n> <b>new</b>\nno markup",
  );

  await tab.press("ControlOrMeta+Shift+D");
  await tab.button("Commit…").click();
  await tab.page.getByLabel("Commit message").fill("Count in digits");
  await tab.button("Commit 2 files").waitFor();
  await expectAccessible(tab.page);
  await tab.button("Commit 2 files").click();
  await tab.page.getByText("Committed 2 files").waitFor();
  expect(await stage.sh("git show --format=%s --name-only; git status --short")).toBe(
    "Count in digits\n\na.txt\nb.txt\n?? mine.txt",
  );
  await tab.choose(/^Changes of/, "Uncommitted");
  await expectText(files).toBe("mine.txt added +1 1 + the user's own");
});

test("the panel says why there is no diff outside git, and names another thread that wrote there", async ({
  stage,
  signIn,
}) => {
  const [tab, thread] = [await signIn(), await stage.start("first")];
  await stage.settled(thread);
  await tab.go(`/t/${thread}?changes=thread`);
  await expectText(panelOf(tab)).toMatch(/project is not in a git repository\. Run git init there\./);

  await repository(stage);
  await stage.replies([hold("first"), say("Done.")]);
  await stage.abide("send", thread, "--detach", "again");
  await stage.reached("first");
  await runs(stage, "echo three >> a.txt");
  await stage.abide("run", "the neighbour");
  await stage.release("first");
  await expectText(panelOf(tab)).toMatch(/Some of this may be the work of the neighbour.* \+ three/);

  await stage.killHost();
  await tab.page.getByText("The host is away").waitFor();
  await tab.button("Refresh").click();
  await panelOf(tab).getByText("out of reach").waitFor();
  await stage.abide("host", "start");
  await gone(panelOf(tab).getByText("out of reach"));
});

test("a huge diff has few rows in the document, and keys do not answer a request that it covers", async ({
  stage,
  signIn,
}) => {
  await repository(stage);
  await runs(
    stage,
    "seq 300000 > big.txt; seq 30000 | tr -d '\\n' > line.txt; printf '\\0' > zero.bin; truncate -s 11M dump.db",
  );
  const thread = await stage.start("generate");
  await stage.settled(thread);
  const tab = await signIn(PHONE);
  const files = tab.region("Changed files");
  await tab.go(`/t/${thread}?changes=thread`);
  await expectText(files).toMatch(
    /^big.txt added \+300000 line.txt .* 138K more characters .* A binary file\.$/,
  );
  await panelOf(tab)
    .getByText(/In no diff.*dump\.db/)
    .waitFor();
  await tab.button(/^big.txt/).click();
  await tab.button("Comment on line 9 of big.txt").waitFor();
  expect(await files.locator(".diff-line").count()).toBeLessThan(100);
  await expect
    .poll(async () => {
      await files.evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
      return tab.button("Show more lines").count();
    })
    .toBe(1);
  await tab.button("Show more lines").click();
  await tab.button("Comment on line 2001 of big.txt").waitFor();

  const asking = await stage.start("test it", "--agent", "demo");
  await stage.settled(asking);
  await tab.go(`/t/${asking}?changes=uncommitted`);
  await tab.button(/^big.txt/).waitFor();
  await allReady(tab.page);
  await tab.press("ControlOrMeta+Enter");
  await tab.button("Close the changes").click();
  await tab.button("Deny").click();
  await gone(tab.region("Request"));
  expect(JSON.stringify(await stage.show(asking))).toContain('"state":"denied"');
});

test("a thread gets a worktree, shows its branch, and says on archiving that its work was kept", async ({
  stage,
  signIn,
}) => {
  await repository(stage);
  await runs(stage, "echo three >> a.txt");
  const tab = await signIn();
  await tab.go(`/new?dir=${stage.project}`);
  await tab.button("Worktree").click();
  await tab.send("count on");
  await tab.shows("Done.");
  const branch = await stage.sh("git branch --format='%(refname:short)' | grep -v main");
  await expectText(tab.page.locator(".bar")).toContain(`~/project · claude ${branch}`);
  expect(stage.read("a.txt")).toBe("one\ntwo\n");
  await tab.button("Changes").click();
  await tab.choose(/^Changes of/, "Branch");
  await expectText(tab.region("Changed files")).toMatch(/3 \+ three$/);

  await tab.choose("Thread actions", "Archive");
  await expectText(tab.page.getByRole("alert")).toMatch(/^Kept the worktree .*uncommitted/);
  const reason = "Its worktree was kept: it has uncommitted changes.";
  await expectText(tab.list("Worktree")).toBe(reason);
  await tab.go("/archived");
  await tab.page.getByText(reason).waitFor();
});
