// A thread's branch on its way into its base. Each button that changes something is double-clicked.

import { expect } from "vitest";
import type { Schemas } from "../src/api/types";
import { expectAccessible } from "./support/axe";
import { BUTTONS } from "./support/buttons";
import { covered, inMenu, scene } from "./support/doubleClick";
import { bash, type Stage, say } from "./support/stage";
import { expectText, gone, type Tab } from "./support/tab";
import { test } from "./support/test";

const PUSH = ["POST threads/pull-request"];
const SYNC = ["POST threads/sync"];

async function makeRepository(stage: Stage) {
  stage.allow("Bash");
  stage.write("a.txt", "one\n");
  await stage.commitAll();
}

/** The stage has no forge, so this adds fields to each object from the host that has a certain key, its marker. */
async function addToReplies(tab: Tab, fieldsByMarker: (url: string) => Record<string, object>) {
  const rewrite = (json: string, url: string) =>
    JSON.stringify(JSON.parse(json), (_, value) => {
      const match = Object.entries(fieldsByMarker(url)).find(([marker]) => value?.[marker] !== undefined);
      return match ? { ...value, ...match[1] } : value;
    });
  await tab.page.context().route(/\/api\/threads(\/[^/]+(\/branch)?)?(\?.*)?$/, async (route) => {
    if (route.request().method() !== "GET") return route.fallback();
    const response = await route.fetch();
    await route.fulfill({ response, body: rewrite(await response.text(), response.url()) });
  });
  await tab.page.routeWebSocket("**/api/feed", (socket) => {
    socket.connectToServer().onMessage((message) => socket.send(rewrite(String(message), socket.url())));
  });
}

test("each button of a branch that changes something has a scene", () => {
  const lists = Object.entries(BUTTONS).filter(([file]) => file.startsWith("branch/"));
  expect(lists.flatMap(([, { changes = [] }]) => changes).toSorted()).toEqual([...covered].toSorted());
});

scene(
  "one button leads from a commit, through a conflict, to a merged and archived thread",
  ["Sync", "Resolve", "Merge", "Archive when merged"],
  async ({ stage, tab, twice }) => {
    await makeRepository(stage);
    await stage.sh("git branch release");
    await stage.replies([bash("echo agent > a.txt")], [say("Done.")]);
    await stage.replies([bash("echo both > a.txt; git commit -am resolve")], [say("Resolved.")]);
    await tab.go(`/new?dir=${stage.project}`);
    await tab.button("Worktree").click();
    await tab.page.getByLabel("Base").fill("release");
    await tab.page.getByLabel("Branch name").fill("fix/a");
    await tab.send("go");
    await tab.button("Commit…").waitFor();
    await stage.sh("git switch release; echo user > a.txt; git commit -am user");

    await tab.button("Commit…").click();
    await tab.page.getByLabel("Commit message").fill("Change a");
    await tab.button("Commit 1 file").click();
    const showsConflict = () => expectText(tab.list("Conflicting files")).toBe("a.txt");
    await twice("Sync", tab.button("Sync"), { shown: showsConflict, writes: SYNC });
    expect(await stage.sh("git log -1 --format=%s fix/a")).toBe("Change a");
    await twice("Resolve", tab.button("Have the agent resolve them"), { writes: SYNC });

    await tab.button("Merge…").click();
    await tab.page.getByLabel("Squash into one commit").check();
    await tab.page.getByLabel("Commit message").fill("Squashed");
    await twice("Merge", tab.button("Merge"), {
      shown: () => gone(tab.dialog),
      writes: ["POST threads/merge"],
    });
    expect(await stage.sh("git log --format=%s release; cat a.txt")).toBe("Squashed\nuser\nfirst\nboth");
    await tab.sidebar.getByRole("img", { name: "fix/a is merged" }).waitFor();
    await twice("Archive when merged", tab.button("Archive"), { writes: ["PATCH threads"] });
    await expect.poll(() => stage.sh("git worktree list | wc -l")).toBe("1");
  },
);

scene(
  "a branch is pushed as it was shown, its pull request is looked after, and its worktree is discarded",
  ["Push", "Push and open", "Watch", "Send a held comment", "Archive and discard"],
  async ({ stage, tab, twice }) => {
    await makeRepository(stage);
    await stage.sh(
      "git init --bare ../remote.git; git remote add origin ../remote.git; git push origin main",
    );
    const addWorkflow =
      "mkdir -p .github/workflows; touch .github/workflows/ci.yml; git add .; git commit -m CI";
    const thread = await stage.start("go", "--branch", "ci");
    await stage.settled(thread);
    const { dir } = await stage.show(thread);
    await stage.sh(`cd ${dir}; ${addWorkflow}`);
    await tab.open(thread);
    await tab.button("Merge…").waitFor();
    const asksAboutCi = () => expectText(tab.dialog).toContain(".github/workflows/ci.yml");
    await twice("Push", await inMenu(tab, "Thread actions", "Push"), { shown: asksAboutCi, writes: PUSH });
    const onRemote = () => stage.sh("git ls-remote origin ci | cut -f1");
    expect(await onRemote()).toBe("");
    await tab.button("Agree and go on").click();
    const commit = await stage.sh("git rev-parse ci");
    await expect.poll(onRemote).toBe(commit);

    let pullRequest: Schemas["PullRequestView"] | undefined;
    await addToReplies(tab, () => ({
      commits_ahead: { has_forge: true, next_step: pullRequest ? null : "open" },
      queue_held: { pull_request: pullRequest },
      prompt: { sender: "forge" },
    }));
    const sent: unknown[] = [];
    await tab.page.context().route("**/pull-request{,/**}", (route) => {
      sent.push(route.request().postDataJSON() ?? route.request().url().split("pull-request")[1]);
      return route.fulfill({ json: { id: thread, notes: [], conflicts: [] } });
    });
    await tab.open(thread);
    await tab.shows("From the forge");
    await tab.button("Pull request…").click();
    await tab.page.getByLabel("As a draft").check();
    await twice("Push and open", tab.button("Push and open"), {
      shown: () => gone(tab.dialog),
      writes: PUSH,
    });
    expect(sent.pop()).toEqual({ title: "CI", description: "ack", draft: true, watch: false, shown: commit });

    pullRequest = {
      number: 12,
      url: "https://forge.test/pull/12",
      state: "open",
      checks: "failed",
      conflicts: false,
      watching: false,
      trouble: "the forge is down",
      held_comments: [7],
    };
    const held = { id: 7, author: "stranger", text: "<b>Nice</b>, and the rest", url: "javascript:alert(1)" };
    await tab.page.context().route("**/pull-request/comments", (route) => route.fulfill({ json: [held] }));
    await tab.open(thread);
    const name = /^Pull request #12: open, checks failed/;
    await tab.sidebar.getByRole("img", { name }).waitFor();
    const link = tab.page.getByRole("main").getByRole("link", { name });
    expect(await link.getAttribute("href")).toBe("https://forge.test/pull/12");
    await expectText(tab.list("Pull request")).toContain("the forge is down");
    const watch = await inMenu(tab, "Thread actions", "Watch the pull request");
    await twice("Watch", watch, { writes: ["PATCH threads/pull-request"] });
    await tab.button("Read…").click();
    await expectText(tab.list("Held comments")).toContain("<b>Nice</b>, and the rest");
    expect(await tab.dialog.getByRole("link").count()).toBe(0);
    await twice("Send a held comment", tab.button("Send to the agent"), {
      shown: () => expect.poll(() => sent).toEqual([{ watching: true }, "/comments/7/send"]),
    });
    await expectAccessible(tab.page);
    await tab.press("Escape");

    stage.write(`${dir}/unsaved.txt`, "This would keep the worktree.\n");
    await tab.choose("Thread actions", "Archive and discard…");
    await twice("Archive and discard", tab.button("Archive and discard"), {
      shown: () => gone(tab.dialog),
      writes: ["PATCH threads"],
    });
    await expect.poll(() => stage.has(dir)).toBe(false);
  },
);
