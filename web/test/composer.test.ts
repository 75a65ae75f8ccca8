import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { holdCalls } from "./support/network";
import { expectText } from "./support/tab";
import { test } from "./support/test";

test("a draft with a pasted image outlives a reload, and reaches the model", async ({ stage, signIn }) => {
  const [tab, thread] = [await signIn(), await stage.start("hello")];
  await tab.open(thread);
  await tab.composer.fill("what is");
  await tab.press("Shift+Enter");
  await tab.page.keyboard.type("this?");
  await tab.composer.evaluate(async (field) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(
      new File([await (await fetch("/icon.png")).blob()], "shot.png", { type: "image/png" }),
    );
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  });
  // The picture shows once the browser has stored it. Until then a reload would ask first.
  await tab.list("Attachments").getByRole("img", { name: "shot.png" }).waitFor();
  await tab.page.reload();
  expect(await tab.composer.inputValue()).toBe("what is\nthis?");
  await stage.settled(thread);
  await tab.composer.press("Enter");

  const picture = tab.transcript.getByRole("img", { name: "shot.png" });
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(512);
  await stage.settled(thread);
  const [, heard] = await stage.heard();
  expect(heard).toContain("what is\nthis?");
  expect(heard).toContain("image/png");
});

test("files and commands are completed, the mode is changed, and a refused message comes back", async ({
  stage,
  signIn,
}) => {
  stage.write("src/cart.js", "");
  const [tab, thread] = [await signIn(), await stage.start("hello")];
  await stage.settled(thread);
  await tab.open(thread);
  await tab.composer.pressSequentially("see @car");
  await tab.page.getByRole("option", { name: "src/cart.js" }).waitFor();
  await expectAccessible(tab.page);
  await tab.press("Tab");
  expect(await tab.composer.inputValue()).toBe("see @src/cart.js ");
  await tab.composer.fill("/compac");
  await tab.page.getByRole("option", { name: /^\/compact/ }).waitFor();
  await tab.press("Enter");
  expect(await tab.composer.inputValue()).toBe("/compact ");

  await tab.choose("Mode: Ask", "Edits files");
  await tab.button("Mode: Edits").waitFor();
  expect((await stage.show(thread)).mode).toBe("edits");

  await tab.go("/new?dir=/no/such/folder");
  await tab.send("words worth keeping");
  await expectText(tab.page.locator(".toast")).toContain("Cannot work in /no/such/folder");
  expect(await tab.composer.inputValue()).toBe("words worth keeping");
});

test("a key that is quicker than the host completes only to a file that fits what is typed", async ({
  stage,
  signIn,
}) => {
  stage.write("apple.js", "");
  stage.write("cart.js", "");
  const [tab, thread] = [await signIn(), await stage.start("hello")];
  await stage.settled(thread);
  await tab.open(thread);
  const options = tab.page.getByRole("option");
  await tab.composer.pressSequentially("@");
  await expectText(options).toBe("cart.js apple.js");
  const lookUps = await holdCalls(tab, /api\/files/);
  await tab.page.keyboard.type("app");
  await tab.press("Tab");
  expect(await tab.composer.inputValue()).toBe("@apple.js ");

  stage.write("zebra.js", "");
  await tab.page.keyboard.type("@zeb");
  await tab.page.getByText("Looking for files…").waitFor();
  await tab.press("Enter");
  lookUps.release();
  await expectText(options).toBe("zebra.js");
  await tab.press("Tab");
  expect(await tab.composer.inputValue()).toBe("@apple.js @zebra.js ");
});

test("the effort picker offers the efforts of the model that is chosen", async ({ stage, signIn }) => {
  await stage.installCodex();
  const [tab, thread] = [await signIn(), await stage.start("hello", "--agent", "codex")];
  await stage.settled(thread);
  await tab.open(thread);
  const catalog = tab.page.waitForResponse("**/catalog");
  await tab.page.reload();
  const models: { name: string; efforts: string[] }[] = (await (await catalog).json()).models;
  const byEfforts = models.toSorted((a, b) => a.efforts.length - b.efforts.length);
  const [plainest, richest] = [byEfforts[0], byEfforts[byEfforts.length - 1]];
  expect(plainest.efforts).not.toEqual(richest.efforts);

  for (const { name, efforts } of [richest, plainest]) {
    await tab.choose(/^Model:/, name);
    await tab.button(`Model: ${name}`).waitFor();
    await tab.button(/^Effort:/).click();
    const offered = await tab.page.getByRole("menuitemradio").allInnerTexts();
    expect(offered.map((label) => label.toLowerCase())).toEqual(efforts);
    await tab.press("Escape");
  }
});
