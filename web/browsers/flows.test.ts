// The app's main flows, in each engine. The tests in `../test` go deeper, in Chromium alone.

import { describe, expect, onTestFinished, test } from "vitest";
import { bash, hold, Stage, say } from "../test/support/stage";
import { Driver } from "./driver";
import { ENGINES, type Engine } from "./engines";
import { AppWindow, KEYS } from "./window";

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 760 };

const TRANSCRIPT = "[aria-label=Transcript]";
const MENU = "[role=menu]:popover-open";
/** The most that may lie between a menu and its button. */
const MENU_GAP_PX = 8;

/** Opens a sealed host with a repository, and signs a new browser in by a pairing link. */
async function signIn(engine: Engine) {
  const stage = await Stage.open();
  onTestFinished(() => stage.close());
  const driver = await Driver.start(engine);
  onTestFinished(() => driver.close());
  stage.write("cart.js", "const total = 1;\n");
  await stage.commitAll();

  const app = new AppWindow(driver, engine.name);
  const link = await stage.link();
  await app.go(link);
  await app.expectText("h1").toBe("New thread");
  await app.resize(DESKTOP);
  return { stage, app, origin: new URL(link).origin };
}

/** Opens a menu, which has to be next to its button and wholly in the window. */
async function openMenu(app: AppWindow, button: string) {
  await app.click(button);
  await expect.poll(() => app.hasFocusIn(MENU)).toBe(true);
  const menu = await app.box(MENU);
  const trigger = await app.box("[aria-haspopup=menu][aria-expanded=true]");
  const page = await app.box("html");
  const gap = Math.max(menu.top - trigger.bottom, trigger.top - menu.bottom);
  expect(
    {
      isAboveOrBelow: gap >= 0 && gap <= MENU_GAP_PX,
      isInLine: menu.left < trigger.right && menu.right > trigger.left,
      isInWindow: menu.left >= 0 && menu.top >= 0 && menu.right <= page.right && menu.bottom <= page.bottom,
    },
    `${button} at ${JSON.stringify({ menu, trigger })}`,
  ).toEqual({ isAboveOrBelow: true, isInLine: true, isInWindow: true });
}

async function closeMenu(app: AppWindow) {
  await app.press(KEYS.escape);
  await app.expectText(MENU).toBe("");
}

describe.each(ENGINES)("$name", (engine) => {
  test("a thread is started, streams Markdown, is approved, and shows in the changes and in search", async () => {
    const { stage, app } = await signIn(engine);
    const plan =
      "## Plan\n\n| File | Change |\n| --- | --- |\n| `cart.js` | Q&amp;A |\n\n```js\nconst total = 2;\n```";
    await stage.replies(
      [say(`${plan}\n\nIt is **near`), hold("stream"), say("ly** ready."), bash("sed -i s/1/2/ cart.js")],
      [say("The walrus is done.")],
    );
    await app.click("Choose a folder");
    await app.click("project");
    await app.photograph("folder");
    await app.click("Choose project");
    await app.click("Message");
    await app.type("fix @car");
    await app.expectText("[role=option]").toBe("cart.js");
    await app.type(KEYS.tab);
    await app.photograph("new");
    await app.type(KEYS.enter);

    await app.expectText(`${TRANSCRIPT} strong`).toBe("near");
    await app.expectText(`${TRANSCRIPT} td`).toBe("cart.js Q&A");
    await app.expectText(`${TRANSCRIPT} .hljs-keyword`).toBe("const");
    await stage.release("stream");
    await app.expectText("[aria-label=Request] pre").toBe("sed -i s/1/2/ cart.js");
    await app.photograph("request");
    await app.click("Allow");
    await app.expectText(TRANSCRIPT).toMatch(/^fix @cart\.js Worked for \d+s The walrus is done\./);

    await app.click("Changes");
    await app.expectText("[aria-label='Changed files']").toMatch(/- ?const total = 1;.*\+ ?const total = 2;/);
    await app.click("Comment on line 1");
    await app.type("why two?");
    await app.photograph("changes");
    await app.click("Send 1 comment");
    await app.expectText(TRANSCRIPT).toMatch(/why two\?.* ack/);

    await app.press(KEYS.control, "k");
    await app.type("walrus");
    await app.expectText("dialog mark").toBe("walrus");
    await app.photograph("palette");
    await app.type(KEYS.enter);
    await app.expectText("[aria-label=Results] mark").toBe("walrus");
    await app.click("fix @cart.jsproject");
    await app.expectText(TRANSCRIPT).toContain("The walrus is done.");
    await app.photograph("found");

    await app.click("Usage");
    await app.expectText("[aria-label='Usage by project'] tbody th").toBe("~/project");
    expect((await app.box("[aria-label='Cost by day'] > :last-child > *")).height).toBeGreaterThan(0);
    await app.photograph("usage");
    expect(await app.errors()).toEqual([]);
  });

  test("a long answer is followed over a restart of the host, and messages queue until a stop", async () => {
    const { stage, app, origin } = await signIn(engine);
    const lines = Array.from({ length: 60 }, (_, line) => `Line ${line}.\n\n`).join("");
    await stage.replies([say(lines), hold("restart"), say("Still here."), hold("for ever")]);
    const thread = await stage.start("go");
    await app.go(`${origin}/t/${thread}`);
    await app.expectText(TRANSCRIPT).toContain("Line 59.");
    await app.send("first");
    await app.expectText("[aria-label=Queue]").toBe("first Queued");

    await stage.killHost();
    await app.expectText("main").toContain("The host is away");
    await app.send("second");
    await app.expectText("[aria-label='Not sent yet']").toMatch(/^second/);
    await app.photograph("away");
    await stage.release("restart");
    await stage.abide("host", "start");
    await app.expectText("[aria-label=Queue]").toBe("first Queued second Queued");
    await app.expectText(TRANSCRIPT).toMatch(/Line 59\. Still here\. Working/);
    const isEndInView = async () => (await app.box(".status")).bottom <= (await app.box(TRANSCRIPT)).bottom;
    await expect.poll(isEndInView).toBe(true);

    await app.click("Stop");
    await app.expectText(TRANSCRIPT).toContain("Stopped after");
    await app.click("Send now");
    await app.expectText(TRANSCRIPT).toMatch(/first Worked for \d+s ack second Worked for \d+s ack$/);
    expect(await app.errors()).toEqual([]);
  });

  test("menus open by their buttons, and a window as small as a phone's has room for all", async () => {
    const { stage, app, origin } = await signIn(engine);
    const thread = await stage.start("go");
    await stage.settled(thread);
    await app.go(`${origin}/t/${thread}`);
    await app.expectText(TRANSCRIPT).toContain("ack");
    const menus = ["Thread actions", "Retry, rewind or fork", "Model:", "Effort:"];
    for (const button of menus) {
      await openMenu(app, button);
      await closeMenu(app);
    }
    await openMenu(app, "Mode:");
    await app.photograph("menu");
    await app.type(KEYS.down + KEYS.enter);
    await app.expectText("[aria-label^='Mode:']").toBe("Edits");

    await app.popUp(PHONE);
    for (const button of menus) {
      await openMenu(app, button);
      if (button === "Model:") await app.photograph("phone-menu");
      await closeMenu(app);
    }
    await stage.replies([bash("echo 3 | tee cart.js /dev/null")], [say("Done.")]);
    await app.click("Message");
    const emptyField = await app.box("textarea");
    await app.type("one");
    for (const line of ["two", "three"]) {
      await app.press(KEYS.shift, KEYS.enter);
      await app.type(line);
    }
    expect((await app.box("textarea")).height).toBeGreaterThan(emptyField.height);
    await app.click("Send");
    await app.expectText("[aria-label=Request] pre").toContain("tee cart.js");
    await app.photograph("phone-request");
    await app.click("Allow");
    await app.expectText(TRANSCRIPT).toMatch(/one two three Worked for \d+s Done\./);
    await app.click("Changes");
    await app.expectText("[aria-label='Changed files']").toMatch(/\+ ?3$/);
    await app.photograph("phone-changes");
    await app.click("Threads");
    await app.expectText("dialog").toContain("Settings");
    await app.photograph("phone-drawer");
    expect(await app.errors()).toEqual([]);
  });
});
