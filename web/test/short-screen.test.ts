import type { Locator } from "playwright-core";
import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { askColour, askingThread } from "./support/scenes";
import { gone } from "./support/tab";
import { PHONE, test } from "./support/test";

const SCREENS = {
  "on its side": { width: 844, height: 340 },
  "with its keyboard up": { width: 360, height: 380 },
  "on its side with its keyboard up": { width: 740, height: 190 },
};

/** How many pixels of the element's height are on the screen, and not cut off by anything around it. */
function heightInSight(locator: Locator): Promise<number> {
  return locator.evaluate(
    (element) =>
      new Promise<number>((resolve) => {
        new IntersectionObserver(([seen]) => resolve(seen.intersectionRect.height)).observe(element);
      }),
  );
}

async function expectWhole(locator: Locator, screen: string) {
  const height = await locator.evaluate((element) => element.getBoundingClientRect().height);
  await expect
    .poll(() => heightInSight(locator), { message: `${locator} ${screen}` })
    .toBeGreaterThan(height - 1);
}

/** Whether nothing is drawn over the first word, which says most about a command. */
function isFirstWordUncovered(command: Locator): Promise<boolean> {
  return command.evaluate((element) => {
    const word = document.createRange();
    word.setStart(element.firstChild as Text, 0);
    word.setEnd(element.firstChild as Text, "touch".length);
    const { right, bottom } = word.getBoundingClientRect();
    return document.elementFromPoint(right - 2, bottom - 2) === element;
  });
}

test("on a short screen a command shows with its buttons, whatever else waits", async ({ stage, signIn }) => {
  const thread = await askingThread(stage, "rm -r build");
  for (const text of ["one", "two", "three"]) await stage.abide("send", thread, "--detach", text);
  const tab = await signIn(PHONE);
  await tab.open(thread);
  await tab.composer.fill("a draft\nof\nseveral\nlines");
  await tab.composer.blur();
  for (const [screen, size] of Object.entries(SCREENS)) {
    await tab.page.setViewportSize(size);
    await expectWhole(tab.region("Request").locator("pre"), screen);
    await expectWhole(tab.button("Allow"), screen);
    await expectWhole(tab.button("Deny"), screen);
  }
});

test("a long command scrolls above its buttons, and says that there is more", async ({ stage, signIn }) => {
  const steps = Array.from({ length: 30 }, (_, step) => `touch file-${step}`);
  const tab = await signIn(PHONE);
  await tab.open(await askingThread(stage, steps.join(" &&\n")));
  const command = tab.region("Request").locator("pre");
  for (const [screen, size] of Object.entries(SCREENS)) {
    await tab.page.setViewportSize(size);
    await expectWhole(tab.button("Allow"), screen);
    await expect.poll(() => heightInSight(command), { message: screen }).toBeGreaterThan(24);
    await expectWhole(tab.page.getByText("More below"), screen);
    await expect.poll(() => isFirstWordUncovered(command), { message: screen }).toBe(true);
  }
  await tab.ready(tab.button("Allow"));
  await expectAccessible(tab.page);
  await command.evaluate((element) => element.scrollIntoView({ block: "end" }));
  await gone(tab.page.getByText("More below"));
});

test("on a short screen a question's own answer is typed with its buttons in sight", async ({
  stage,
  signIn,
}) => {
  await stage.replies([askColour()]);
  const tab = await signIn(PHONE);
  await tab.open(await stage.start("go"));
  const field = tab.page.getByLabel(/^Your own answer/);
  for (const [screen, size] of Object.entries(SCREENS)) {
    await tab.page.setViewportSize(size);
    await field.evaluate((element) => element.scrollIntoView({ block: "nearest" }));
    await expectWhole(field, screen);
    await expectWhole(tab.button("Answer"), screen);
  }
});
