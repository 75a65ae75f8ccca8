// The app in a browser's window, as a user reads and works it.

import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, vi } from "vitest";
import type { Driver } from "./driver";

const PATIENCE_MS = 30_000;
const PICTURES = resolve(import.meta.dirname, "../screenshots/browsers");

/** WebDriver's characters for these keys. */
export const KEYS = {
  tab: "\uE004",
  enter: "\uE007",
  shift: "\uE008",
  control: "\uE009",
  escape: "\uE00C",
  down: "\uE015",
};

export interface Size {
  width: number;
  height: number;
}

/** Runs in the page. It gives the control whose label or text starts so, if that is shown and takes clicks. */
function findControl(name: string): Element | undefined {
  const controls = [...document.querySelectorAll<HTMLElement>("button, a, [role=option], textarea, input")];
  return controls.find((control) => {
    const isNamed = (control.ariaLabel ?? control.textContent).trim().startsWith(name);
    return isNamed && control.checkVisibility() && !control.matches(":disabled, [aria-disabled=true]");
  });
}

/** Runs in the page. From then on, each error and each breach of the content security policy is kept in storage. */
function recordErrors() {
  const record = (text: string) => localStorage.setItem(`test error: ${text}`, "");
  addEventListener("error", ({ message }) => record(message));
  addEventListener("unhandledrejection", ({ reason }) => record(String(reason)));
  addEventListener("securitypolicyviolation", ({ violatedDirective }) => record(violatedDirective));
}

export class AppWindow {
  constructor(
    readonly driver: Driver,
    private readonly engine: string,
  ) {}

  async go(url: string) {
    await this.driver.post("/url", { url });
    await this.driver.evaluate(recordErrors);
  }

  /** Moves on to a pop-up whose page has this size, since a browser's main window cannot be as narrow as a phone. */
  async popUp(size: Size) {
    const before = await this.driver.get<string[]>("/window/handles");
    await this.driver.evaluate(({ width, height }) => {
      const popUp = () => open(location.href, "", `popup,width=${width},height=${height}`);
      // WebKit opens a window only for a gesture.
      addEventListener("click", popUp, { once: true });
    }, size);
    await this.click("Message");
    const handle = await vi.waitUntil(async () => {
      const handles = await this.driver.get<string[]>("/window/handles");
      return handles.find((handle) => !before.includes(handle));
    }, PATIENCE_MS);
    await this.driver.post("/window", { handle });
    await this.expectText("main").not.toBe("");
    await this.driver.evaluate(recordErrors);
    await this.resize(size);
  }

  /** The size is the page's, without the window's frame. */
  async resize({ width, height }: Size) {
    const pageSize = () => this.driver.evaluate(() => ({ width: innerWidth, height: innerHeight }));
    await vi.waitFor(async () => {
      const page = await pageSize();
      const frame = await this.driver.get<Size>("/window/rect");
      await this.driver.post("/window/rect", {
        width: width + frame.width - page.width,
        height: height + frame.height - page.height,
      });
      expect(await pageSize()).toEqual({ width, height });
    }, PATIENCE_MS);
  }

  /** The text of the elements that match, once it is as expected. White space counts as one space. */
  expectText(selector: string) {
    const read = (selector: string) => {
      // biome-ignore lint/performance/useDomNodeTextContent: it is the text as laid out that a user reads
      const texts = [...document.querySelectorAll<HTMLElement>(selector)].map((element) => element.innerText);
      return texts.join(" ").replace(/\s+/g, " ").trim();
    };
    return expect.poll(() => this.driver.evaluate(read, selector));
  }

  /** `:focus` would not do: with no window manager, WebKit's pop-up never has the display's focus. */
  hasFocusIn(selector: string): Promise<boolean> {
    return this.driver.evaluate((selector) => Boolean(document.activeElement?.closest(selector)), selector);
  }

  /** Where the first element that matches is in the window. */
  box(selector: string): Promise<DOMRect> {
    const measure = (selector: string) => document.querySelector(selector)?.getBoundingClientRect().toJSON();
    return this.driver.evaluate(measure, selector);
  }

  /** Clicks with the mouse, which comes from elsewhere, so that no click is taken for half of a double one. */
  async click(name: string) {
    const control = await vi.waitFor(async () => {
      const found = await this.driver.evaluate(findControl, name);
      if (!found) throw new Error(`there is no control named ${name}`);
      return found;
    }, PATIENCE_MS);
    const actions = [
      { type: "pointerMove", origin: "viewport", x: 1, y: 1, duration: 0 },
      { type: "pointerMove", origin: control, x: 0, y: 0, duration: 0 },
      { type: "pointerDown", button: 0 },
      { type: "pointerUp", button: 0 },
    ];
    await this.driver.post("/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  /** Types into whatever has the focus. */
  type(text: string) {
    const strokes = [...text].flatMap((value) => [
      { type: "keyDown", value },
      { type: "keyUp", value },
    ]);
    return this.sendKeys(strokes);
  }

  /** Presses these keys together. */
  press(...keys: string[]) {
    const downs = keys.map((value) => ({ type: "keyDown", value }));
    const ups = keys.toReversed().map((value) => ({ type: "keyUp", value }));
    return this.sendKeys([...downs, ...ups]);
  }

  private async sendKeys(actions: object[]) {
    await this.driver.post("/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  async send(message: string) {
    await this.click("Message");
    await this.type(message + KEYS.enter);
  }

  /** Saves a picture to look at, and checks that nothing makes the page scroll as a whole. */
  async photograph(scene: string) {
    // WebKit gives the last frame that it has drawn, which may be from before the last step.
    await this.driver.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
    const picture = await this.driver.get<string>("/screenshot");
    mkdirSync(PICTURES, { recursive: true });
    writeFileSync(`${PICTURES}/${scene}-${this.engine}.png`, picture, "base64");
    const overflow = await this.driver.evaluate(() => {
      const { scrollWidth, scrollHeight } = document.documentElement;
      return { across: scrollWidth > innerWidth, down: scrollHeight > innerHeight };
    });
    expect(overflow, scene).toEqual({ across: false, down: false });
  }

  errors(): Promise<string[]> {
    return this.driver.evaluate(() =>
      Object.keys(localStorage).filter((key) => key.startsWith("test error")),
    );
  }
}
