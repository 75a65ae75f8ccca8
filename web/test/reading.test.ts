// Transcripts that are longer than the screen, or than a page.

import type { Route } from "playwright-core";
import { expect } from "vitest";
import { bash, hold, say } from "./support/stage";
import { configureSynthetic } from "./support/synthetic";
import { DESKTOP, test } from "./support/test";

test("a long fold is read back page by page, with each item once and in order", async ({ stage, signIn }) => {
  const steps = Array.from({ length: 130 }, (_, step) => step);
  // A remark before each call, so that no calls are grouped.
  await stage.replies(
    steps.flatMap((step) => [say(`Step ${step}.`), bash(`echo ${step}`)]),
    [say("Done.")],
  );
  const thread = await stage.start("go");
  await stage.settled(thread);
  const tab = await signIn({ viewport: { width: 1000, height: 12_000 } });
  await tab.open(thread);
  await tab.button(/Worked for/).click();
  for (const first of [81, 31]) {
    await tab.shows(`Step ${first}.`);
    await tab.button("Show earlier work").click();
  }
  await tab.shows("Step 0.");
  const text = await tab.transcript.innerText();
  expect(text.match(/Step \d+/g)).toEqual(steps.map((step) => `Step ${step}`));
  expect(text).not.toContain("Show earlier work");
});

test("the transcript follows a stream, but not under a reader who has scrolled up", async ({
  stage,
  signIn,
}) => {
  const lines = (name: string) =>
    say(Array.from({ length: 60 }, (_, line) => `${name}${line}.\n\n`).join(""));
  await stage.replies([hold("start"), lines("A"), hold("read"), bash("echo work")], [lines("B")]);
  const [tab, thread] = [await signIn(), await stage.start("go")];
  const isInView = (text: string) =>
    tab.transcript.getByText(text, { exact: true }).evaluate((line) => {
      const { x, y } = line.getBoundingClientRect();
      return document.elementFromPoint(x + 5, y + 5) === line;
    });
  await tab.open(thread);
  await stage.release("start");
  await expect.poll(() => isInView("A59.")).toBe(true);

  await tab.transcript.hover();
  await tab.page.mouse.wheel(0, -10_000);
  await expect.poll(() => isInView("A0.")).toBe(true);
  await stage.release("read");
  await tab.shows("Worked for");
  expect(await isInView("A0.")).toBe(true);
  await tab.button("Go to the end").click();
  await expect.poll(() => isInView("B59.")).toBe(true);
});

test("older responses load above the reader without moving what is on screen", async ({ stage, signIn }) => {
  configureSynthetic(stage);
  const thread = await stage.start("items 2 #0");
  for (let turn = 1; turn <= 110; turn++) await stage.abide("send", thread, "--detach", `items 2 #${turn}`);
  await stage.settled(thread);
  const tab = await signIn({ ...DESKTOP, serviceWorkers: "block" });
  const asked = new Promise<Route>((resolve) => void tab.page.route(/before=/, resolve));
  await tab.open(thread);
  await tab.shows("#110");
  const toTop = () => tab.transcript.evaluate((scroller) => scroller.scrollTo(0, 0));

  await toTop();
  const topOf = async (text: string) =>
    (await tab.transcript.getByText(text, { exact: true }).boundingBox())?.y;
  const before = await topOf("items 2 #11");
  await (await asked).continue();
  await tab.shows(/#10$/);
  await expect.poll(() => topOf("items 2 #11")).toBeCloseTo(before ?? Number.NaN, -1);
  await toTop();
  await tab.shows("items 2 #0");
});

test("a thread that is too far behind to catch up is loaded afresh", async ({ stage, signIn }) => {
  configureSynthetic(stage);
  const [tab, thread] = [await signIn(), await stage.start("items 2")];
  const events: string[] = [];
  tab.page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => events.push(JSON.parse(String(payload)).event)),
  );
  await tab.open(thread);
  await tab.shows("Worked for");
  await tab.sidebar.getByText("Settings").click();
  await stage.abide("send", thread, "items 3000");
  await tab.sidebar.getByText("items 2").click();
  await tab.shows("items 3000");
  expect(events).toContain("reset");
});

test("a subagent that starts outside any turn has a roster, with its work", async ({ stage, signIn }) => {
  configureSynthetic(stage);
  const [tab, thread] = [await signIn(), await stage.start("stray")];
  await tab.open(thread);
  await tab.button(/Watcher working/).click();
  await tab.shows("tail build.log");
  await tab.page.reload();
  await tab.button(/Watcher working/).click();
  await tab.shows("tail build.log");
});

test("an answer keeps its tildes, its stars and its line breaks, and its character references are read", async ({
  stage,
  signIn,
}) => {
  const lines = [
    "Compare HEAD~3 … HEAD~1, not ~~HEAD~~.",
    "w*h*2 in src/**/*.ts and lib/**/*.js, not **/dist/** or a/*.c: **yes**/**no**",
    "Q&amp;A &mdash; `&amp;` &#38;lt; &unknown; &lt;b&gt;",
    "[one](https://example.test/?a=1&amp;b=2) https://example.test/?c=3&amp;d=4",
  ];
  await stage.replies([say(lines.join("\n")), hold("streaming")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  const answer = tab.transcript.locator(".markdown");
  const expectAsWritten = async () => {
    await expect
      .poll(async () => (await answer.innerText()).trim().split("\n"))
      .toEqual([
        "Compare HEAD~3 … HEAD~1, not HEAD.",
        "w*h*2 in src/**/*.ts and lib/**/*.js, not **/dist/** or a/*.c: yes/no",
        "Q&A — &amp; &lt; &unknown; <b>",
        "one https://example.test/?c=3&amp;d=4",
      ]);
    expect(await answer.locator("del").allInnerTexts()).toEqual(["HEAD"]);
    expect(await answer.getByText("one").getAttribute("href")).toBe("https://example.test/?a=1&b=2");
  };

  await expectAsWritten();
  await stage.release("streaming");
  await tab.shows("Worked for");
  await expectAsWritten();
});
