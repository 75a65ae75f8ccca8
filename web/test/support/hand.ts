// Gestures as a hand makes them. Each event carries its own time, so the second half of a double click can wait
// until the page has reacted to the first, which is the worst case, and still be 150 ms later on a slow machine.

import type { CDPSession, Locator } from "playwright-core";
import type { Tab } from "./tab";

const GAP_MS = 150;
const CONTROL_KEY = 2;

export interface Point {
  x: number;
  y: number;
}

export class Hand {
  private constructor(
    private readonly tab: Tab,
    private readonly browser: CDPSession,
    private readonly isFinger: boolean,
  ) {}

  static async on(tab: Tab): Promise<Hand> {
    const browser = await tab.page.context().newCDPSession(tab.page);
    const isFinger = await tab.page.evaluate(() => navigator.maxTouchPoints > 0);
    return new Hand(tab, browser, isFinger);
  }

  /** The middle of a control, once it can be clicked. */
  async aimAt(control: Locator): Promise<Point> {
    await this.tab.lookAway();
    await this.tab.ready(control);
    await control.hover();
    const box = await control.boundingBox();
    if (!box) throw new Error(`${control} has left the screen`);
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }

  /** Clicks or taps. `at` is by the wall clock, and may be in the past. */
  async click(point: Point, at = Date.now(), clickCount = 1) {
    const timestamp = at / 1000;
    if (this.isFinger) {
      const touch = "Input.dispatchTouchEvent";
      await this.browser.send(touch, { type: "touchStart", touchPoints: [point], timestamp });
      await this.browser.send(touch, { type: "touchEnd", touchPoints: [], timestamp: timestamp + 0.03 });
      return;
    }
    for (const type of ["mousePressed", "mouseReleased"] as const) {
      const event = { type, ...point, button: "left", clickCount, timestamp } as const;
      await this.browser.send("Input.dispatchMouseEvent", event);
    }
  }

  /** `reacted` waits for the first click's effect. A finger's second tap lands a little beside its first. */
  async doubleClick(control: Locator, reacted: () => Promise<unknown>) {
    const point = await this.aimAt(control);
    const at = Date.now();
    await this.click(point, at);
    await reacted();
    const second = this.isFinger ? { x: point.x - 4, y: point.y + 3 } : point;
    await this.click(second, at + GAP_MS, 2);
  }

  async pressEnter({ at = Date.now(), withControl = false, isHeld = false } = {}) {
    const key = { key: "Enter", code: "Enter", windowsVirtualKeyCode: 13, timestamp: at / 1000 };
    const how = withControl ? { modifiers: CONTROL_KEY } : { text: "\r" };
    await this.browser.send("Input.dispatchKeyEvent", {
      type: "keyDown",
      autoRepeat: isHeld,
      ...key,
      ...how,
    });
    await this.browser.send("Input.dispatchKeyEvent", { type: "keyUp", ...key });
  }

  async pressEnterTwice(options: { withControl?: boolean }, reacted: () => Promise<unknown>) {
    const at = Date.now();
    await this.pressEnter({ ...options, at });
    await reacted();
    await this.pressEnter({ ...options, at: at + GAP_MS });
  }
}
