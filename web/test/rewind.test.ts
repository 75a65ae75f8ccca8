import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { holdCalls } from "./support/network";
import { NOTES, threadWithThreeResponses } from "./support/scenes";
import { bash, hold, type Stage, say, tool } from "./support/stage";
import { configureSynthetic } from "./support/synthetic";
import { expectText, gone, type Tab } from "./support/tab";
import { PHONE, test } from "./support/test";

const expectPrompts = (tab: Tab) => expectText(tab.transcript.locator(".bubble"));
const filesOf = (tab: Tab) => tab.list("Files that change").getByRole("listitem");
const lastSent = async (stage: Stage) => JSON.stringify(await stage.lastSent());

async function confirm(tab: Tab, label: string) {
  await tab.button(label).click();
  await gone(tab.dialog);
}

test("edit and retry brings back the message and its files beside a draft, and the model forgets it", async ({
  stage,
  signIn,
}) => {
  const thread = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(thread);
  await stage.replies([bash("rm one.txt; echo 4 > four.txt")], [say("Quatre.")]);
  await tab.attach(NOTES);
  await tab.send("a wrong turn");
  await tab.shows("Quatre.");
  await stage.settled(thread);
  await tab.composer.fill("my draft");

  await tab.responseMenu(3).focus();
  await tab.press("Enter");
  await expectText(tab.page.getByRole("menuitem")).toMatch(/^Edit and retry [^.]* Fork from here/);
  await expectText(tab.page.getByRole("menu")).not.toContain("Rewind to here");
  await tab.lookAway();
  await tab.press("Enter");
  await expectText(filesOf(tab)).toBe("four.txt is deleted no edit tool one.txt comes back no edit tool");
  await expectText(tab.dialog).toContain("The agent forgets this response.");
  await expectAccessible(tab.page);
  expect(stage.has("four.txt")).toBe(true);
  await tab.button("Rewind and edit").focus();
  await tab.lookAway();
  await tab.press("Enter");

  await tab.composer.and(tab.page.locator(":focus")).waitFor();
  expect(await tab.composer.inputValue()).toBe("a wrong turn\n\nmy draft");
  expect([stage.has("four.txt"), stage.read("one.txt")]).toEqual([false, "1\n"]);
  await expectPrompts(tab).toBe("make one make two make three");
  await tab.send("a better turn");
  await tab.shows(/^ack$/);
  expect(await lastSent(stage)).toContain("make three");
  expect(await lastSent(stage)).not.toContain("a wrong turn");
  const downloaded = tab.page.waitForEvent("download");
  await tab.button("Download notes.txt").click();
  expect(stage.read(await (await downloaded).path())).toBe("some notes");
});

test("rewinding to a response keeps it, another tab follows, and an undo brings the rest back", async ({
  stage,
  signIn,
}) => {
  const thread = await threadWithThreeResponses(stage);
  const phone = await signIn(PHONE);
  const other = await signIn();
  await phone.open(thread);
  await other.open(thread);
  await phone.chooseOnResponse(0, "Rewind to here");
  await expectText(phone.dialog).toContain("The agent forgets the 2 responses after this one.");
  await confirm(phone, "Rewind");
  expect(["one.txt", "two.txt", "three.txt"].map(stage.has)).toEqual([true, false, false]);
  expect(await phone.composer.inputValue()).toBe("");
  await expectPrompts(other).toBe("make one");

  await other.button("2 responses rewound").click();
  await expectPrompts(other).toBe("make one make two make three");
  expect(await other.button("Retry, rewind or fork").count()).toBe(1);
  await expectAccessible(other.page);
  await stage.abide("send", thread, "a detour");
  await other.button("Undo…").click();
  await expectText(other.dialog).toContain("It forgets the response since the rewind");
  await confirm(other, "Undo the rewind");
  expect(stage.read("three.txt")).toBe("3\n");
  await phone.button("1 response rewound").waitFor();
  await expectPrompts(phone).toBe("make one make two make three");
  expect(await phone.button("Undo…").count()).toBe(0);
});

test("a conflict is refused until the user goes on anyway, and the user's other edits are merged", async ({
  stage,
  signIn,
}) => {
  stage.allow("Bash", "Write");
  stage.write("clash.txt", "old\n");
  stage.write("shared.txt", "a\nb\nc\nd\ne\nf\ng\n");
  await stage.commitAll();
  await stage.replies(
    [tool("Write", { file_path: `${stage.project}/by-tool.txt`, content: "new" })],
    [bash("echo agent > clash.txt; sed -i s/a/A/ shared.txt; git commit -qam theirs")],
    [say("Done.")],
  );
  const thread = await stage.start("go");
  await stage.settled(thread);
  stage.write("clash.txt", "mine\n");
  stage.write("shared.txt", "A\nb\nc\nd\ne\nf\nG\n");
  const tab = await signIn();
  await tab.open(thread);
  await tab.chooseOnResponse(0, "Edit and retry");
  await expectText(filesOf(tab)).toBe(
    "clash.txt conflict no edit tool shared.txt merged no edit tool by-tool.txt is deleted",
  );
  await expectText(tab.dialog).toMatch(/These commits stay: \w+ theirs/);
  await expectText(tab.dialog.getByRole("alert")).toMatch(/clash.txt. “Conversation only” .* “Go on anyway”/);
  expect(await tab.button("Rewind and edit").isDisabled()).toBe(true);
  await expectAccessible(tab.page);
  await tab.page.getByLabel("Go on anyway").check();
  await confirm(tab, "Rewind and edit");
  expect(["clash.txt", "shared.txt"].map(stage.read)).toEqual(["old\n", "a\nb\nc\nd\ne\nf\nG\n"]);
});

test("either half is rewound alone", async ({ stage, signIn }) => {
  const tab = await signIn();
  await tab.open(await threadWithThreeResponses(stage));
  await tab.chooseOnResponse(1, "Rewind to here");
  await tab.page.getByLabel("Files only").check();
  await expectText(tab.dialog).toContain("Conversation Stays as it is.");
  await confirm(tab, "Rewind");
  expect(stage.has("three.txt")).toBe(false);
  await expectText(tab.transcript).toMatch(/Deux. Files rewound to here Undo… make three/);
  await tab.choose("Thread actions", "Undo the last rewind");
  await confirm(tab, "Undo the rewind");
  await gone(tab.button("Undo…"));

  await tab.chooseOnResponse(1, "Rewind to here");
  await tab.page.getByLabel("Conversation only").check();
  await expectText(tab.dialog).toContain("No file will change.");
  await confirm(tab, "Rewind");
  await expectPrompts(tab).toBe("make one make two");
  expect(stage.has("three.txt")).toBe(true);
});

test("a thread at work is stopped from the dialog first", async ({ stage, signIn }) => {
  await stage.replies([say("Busy. "), hold("work")]);
  const thread = await stage.start("go");
  await stage.reached("work");
  const tab = await signIn();
  await tab.open(thread);
  await tab.chooseOnResponse(0, "Edit and retry");
  await expectText(tab.dialog).toContain("has to be stopped first");
  await tab.button("Stop the thread").click();
  await expectText(tab.dialog).toContain("is not in a git repository");
  await tab.lookAway();
  await confirm(tab, "Rewind and edit");
  expect(await tab.composer.inputValue()).toBe("go");
  await tab.button("1 response rewound").waitFor();
});

test("a preview that has gone stale rewinds nothing", async ({ stage, signIn }) => {
  const thread = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(thread);
  await tab.chooseOnResponse(2, "Edit and retry");
  await filesOf(tab).waitFor();
  stage.write("three.txt", "mine\n");
  await tab.button("Rewind and edit").click();
  await expectText(tab.dialog).toMatch(/three.txt .*conflict .* Nothing was rewound, since/);
  expect([stage.read("three.txt"), await tab.composer.inputValue()]).toEqual(["mine\n", ""]);
  await tab.button("Cancel").click();

  // This tab hears nothing more, while another response takes the number of the one that it shows.
  await tab.page.routeWebSocket("**/api/feed", () => {});
  await tab.open(thread);
  await stage.abide("rewind", thread, "--force", "--yes");
  await stage.abide("send", thread, "another third");
  await tab.chooseOnResponse(2, "Edit and retry");
  await expectText(tab.dialog).toContain("rewound from elsewhere");
  expect(await tab.button("Rewind and edit").isDisabled()).toBe(true);
});

test("a rewind whose answer is lost is tried again, and made once", async ({ stage, signIn }) => {
  const thread = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(thread);
  const loseAnswer: Parameters<typeof tab.page.route>[1] = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await tab.page.context().route("**/rewind", loseAnswer, { times: 1 });
  await tab.chooseOnResponse(2, "Edit and retry");
  await tab.button("Rewind and edit").click();
  await expectText(tab.dialog).toContain("The host did not answer");
  await stage.abide("send", thread, "another third");
  await tab.lookAway();
  await confirm(tab, "Try again");
  expect(await tab.composer.inputValue()).toBe("make three");
  await expectPrompts(tab).toBe("make one make two another third");
});

test("a tab that was cut off catches up on rewinds, and only the newest has an undo", async ({
  stage,
  signIn,
}) => {
  const thread = await threadWithThreeResponses(stage);
  const tab = await signIn();
  await tab.open(thread);
  await expectPrompts(tab).toBe("make one make two make three");
  const reconnects = await holdCalls(tab, "**/api/host");
  await stage.abide("host", "restart");
  await reconnects.reached();
  await stage.abide("rewind", thread, "--yes");
  await stage.abide("send", thread, "a detour");
  await stage.abide("rewind", thread, "--yes");
  await stage.abide("send", thread, "the way on");
  reconnects.release();
  const caughtUp = /Deux. 1 response rewound 1 response rewound Undo… the way on/;
  await expectText(tab.transcript).toMatch(caughtUp);
  await tab.page.reload();
  await expectText(tab.transcript).toMatch(caughtUp);
});

test("a search's hit in a long rewound stretch opens to it", async ({ stage, signIn }) => {
  configureSynthetic(stage);
  const thread = await stage.start("items 2 kept");
  for (let turn = 1; turn <= 110; turn++)
    await stage.abide("send", thread, "--detach", `items 2 turn${turn}x`);
  await stage.settled(thread);
  await stage.abide("rewind", thread, "--to", "2", "--yes");
  const tab = await signIn();
  await tab.open(thread);
  await tab.button("110 responses rewound").waitFor();
  await expectPrompts(tab).toBe("items 2 kept");
  await tab.go("/search?q=turn3x");
  await tab.page.getByRole("option").filter({ hasText: "rewound" }).click();
  await expectText(tab.transcript.locator(".found .rewound")).toBe("items 2 turn3x");
});

test("a preview of thousands of files draws a part, with its conflict first", async ({ stage, signIn }) => {
  stage.allow("Bash");
  stage.write("z.txt", "old\n");
  await stage.commitAll();
  stage.write("../make.sh", "mkdir many; cd many; seq 5000 | xargs touch; echo agent > ../z.txt");
  await stage.replies([bash("sh ~/make.sh")], [say("Done.")]);
  const thread = await stage.start("go");
  await stage.settled(thread);
  stage.write("z.txt", "mine\n");
  const tab = await signIn();
  await tab.open(thread);
  await tab.chooseOnResponse(0, "Edit and retry");
  await expectText(filesOf(tab).first()).toMatch(/^z.txt conflict/);
  expect(await filesOf(tab).count()).toBe(201);
  await tab.button("Show more of the 5,001 files").click();
  await expect.poll(() => filesOf(tab).count()).toBe(401);
});
