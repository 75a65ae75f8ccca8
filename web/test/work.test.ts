// A thread's everyday life: starting it, answering it, queueing, steering and stopping.

import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { bash, fail, hold, say, subagent, tool, usageLimit } from "./support/stage";
import { expectText, gone } from "./support/tab";
import { PHONE, test } from "./support/test";

test("a thread is started in a chosen folder, approved by keyboard, and folds to its answer", async ({
  stage,
  signIn,
}) => {
  await stage.replies([say("I will make it."), bash("touch made")], [say("It is **made**.")]);
  const [tab, phone] = [await signIn(), await signIn(PHONE)];
  await expectText(tab.page.getByRole("listitem")).toMatch(/claude Ready.*codex .*Not found/);
  await expectAccessible(tab.page);
  await tab.button("Choose a folder").click();
  await tab.page.getByRole("option", { name: "project" }).click();
  await tab.button("Choose project").click();
  await tab.send("make a file");

  await expectText(tab.region("Request").locator("pre")).toBe("touch made");
  await expectText(tab.sidebar.getByRole("heading")).toBe("Needs you");
  await expectAccessible(tab.page);
  await phone.page.goto(tab.page.url());
  await phone.region("Request").waitFor();
  await expectAccessible(phone.page);
  expect(stage.has("made")).toBe(false);
  await tab.ready(tab.button("Allow"));
  await tab.press("ControlOrMeta+Enter");

  await gone(phone.region("Request"));
  await expectText(tab.transcript).toMatch(/^make a file Worked for \d+s It is made\.$/);
  expect(stage.has("made")).toBe(true);
  await tab.page.reload();
  await tab.button(/Worked for/).click();
  await expectText(tab.transcript).toMatch(
    /I will make it\. touch made Allowed Run touch made It is made\.$/,
  );
  await expectAccessible(tab.page);
});

test("an edit is shown as a diff and denied with a reason, and a question takes a choice", async ({
  stage,
  signIn,
}) => {
  const file_path = `${stage.project}/door.txt`;
  stage.write("door.txt", "red\n");
  const options = ["Green", "Blue"].map((label) => ({ label, description: "a colour" }));
  await stage.replies(
    [tool("Read", { file_path })],
    [tool("Edit", { file_path, old_string: "red", new_string: "pink" })],
    [
      tool("AskUserQuestion", {
        questions: [{ question: "Which?", header: "Door", multiSelect: false, options }],
      }),
    ],
  );
  const tab = await signIn();
  await tab.open(await stage.start("paint the door"));
  await expectText(tab.region("Request").locator("pre")).toMatch(/- red .*\+ pink/);
  await tab.page.getByLabel("Reason to deny").fill("anything but pink");
  await tab.press("Enter");
  await tab.page.getByRole("radio", { name: "Blue" }).check();
  await expectAccessible(tab.page);
  await tab.ready(tab.button("Answer"));
  await tab.lookAway();
  await tab.press("ControlOrMeta+Enter");

  await tab.shows("Worked for");
  expect((await stage.heard()).slice(2)).toEqual([
    expect.stringContaining("anything but pink"),
    expect.stringContaining('"Which?"="Blue"'),
  ]);
  expect(stage.read("door.txt")).toBe("red\n");
});

test("a denial and its reason stay outside the group of the calls around it", async ({ stage, signIn }) => {
  const echoes = [1, 2, 3].map((number) => [bash(`echo ${number}`)]);
  await stage.replies(...echoes, [bash("touch made")], ...echoes, [say("Then not."), hold("for ever")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  await tab.page.getByLabel("Reason to deny").fill("not there");
  await tab.press("Enter");
  await expectText(tab.transcript).toMatch(
    /^go Ran 3 commands touch made denied Denied: not there Run touch made Ran 3 commands Then not\./,
  );
});

test("queued messages are edited, moved and removed, and a stop holds them", async ({ stage, signIn }) => {
  await stage.replies([say("Busy. "), hold("for ever")]);
  const [tab, thread] = [await signIn(), await stage.start("go")];
  await tab.open(thread);
  await tab.shows("Busy.");
  const long = `first${" and on".repeat(100)}`;
  for (const text of [long, "second", "third"]) await tab.send(text);
  const queued = (text: string) => tab.list("Queue").getByRole("listitem").filter({ hasText: text });

  await queued("first").getByLabel("Edit").click();
  const editor = tab.page.getByRole("textbox", { name: "Queued message" });
  expect(await editor.inputValue()).toBe(long);
  await editor.fill("first, reworded");
  await tab.button("Save").click();
  await queued("second").getByLabel("Remove").click();
  await gone(queued("second"));
  await queued("third").getByLabel("Move up").click();
  await expectText(tab.list("Queue")).toBe("third Queued first, reworded Queued");
  await expectAccessible(tab.page);

  await tab.button("Stop").click();
  await tab.shows("Stopped after");
  await tab.button("Send now").click();
  await expectText(tab.transcript).toMatch(/third Worked for \d+s ack first, reworded Worked for \d+s ack$/);
});

test("a message steers the running turn, and one subagent is stopped alone", async ({ stage, signIn }) => {
  await stage.replies([subagent("Left"), subagent("Right")], [say("Done.")]);
  await stage.repliesAs("Left", [hold("for ever")]);
  await stage.repliesAs("Right", [hold("right"), say("Right's own words.")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  await stage.reached("for ever");
  await tab.composer.fill("mind the step");
  await tab.button("Steer").click();
  await tab.button("Stop Left").click();
  await expectText(tab.transcript).toMatch(/Left stopped by you/);
  await expectText(tab.transcript).toMatch(/Right working/);
  await stage.release("right");

  await tab.shows("Worked for");
  await expectText(tab.transcript).toMatch(/mind the step Steered the turn Done\.$/);
  await tab.button(/Worked for/).click();
  await tab.button(/Right completed/).click();
  await expectText(tab.transcript).toMatch(/Right completed · \d+s Run 1 · started [^R]+Right's own words\./);
  expect(await tab.transcript.getByText("Right's own words.").count()).toBe(1);
});

test("a delegated subagent is nested under its parent, which answers its request", async ({
  stage,
  signIn,
}) => {
  const spawn = tool("mcp__abide__spawn_subagent", { name: "Tester", prompt: "test it", agent: "demo" });
  await stage.replies([spawn]);
  const tab = await signIn();
  await tab.open(await stage.start("delegate"));
  await expectText(tab.region("Request")).toMatch(/^Tester needs your approval Run npm test/);
  expect(await tab.sidebar.locator("li li").count()).toBe(1);
  await tab.button("Allow").click();

  await tab.button(/Result from Tester/).click();
  await tab.shows("All 12 tests pass.");
  await tab.page.getByRole("link", { name: "Open Tester's thread" }).click();
  await expectText(tab.transcript).toMatch(/^test it Worked for/);
  expect(await tab.button("Retry, rewind or fork").count()).toBe(0);
});

test("a turn that failed, and one out of quota, go on with Continue", async ({ stage, signIn }) => {
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.subscribe();
  await stage.replies([fail(501)], [usageLimit], [say("Through.")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  await tab.shows("scripted 501");
  await expectAccessible(tab.page);
  await tab.region("Failed").getByRole("button", { name: "Continue" }).click();
  await tab.region("Paused").getByRole("button", { name: "Continue" }).click();
  await expectText(tab.transcript).toMatch(/^go Worked for \d+s Through\.$/);
});
