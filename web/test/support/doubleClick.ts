// Tests that double-click buttons, and expect one effect of each.

import type { BrowserContextOptions, Locator } from "playwright-core";
import { expect } from "vitest";
import { Hand } from "./hand";
import { Writes } from "./network";
import type { Stage } from "./stage";
import { gone, type Tab } from "./tab";
import { test } from "./test";

interface Effect {
  /** Waits until the page shows what the first click did. By default, until the control has gone. */
  shown?: () => Promise<unknown>;
  /** All the calls to the host that the double click may cause. Left out only while the host is away. */
  writes?: string[];
}

interface Scene {
  stage: Stage;
  tab: Tab;
  signIn(): Promise<Tab>;
  /** Double-clicks the control that BUTTONS lists as `name`. What the first click did must still show afterwards. */
  twice(name: string, control: Locator, effect: Effect): Promise<void>;
}

/** The buttons that the scenes of the current test file double-click. */
export const covered = new Set<string>();

/** A test that has to double-click each of `buttons`. */
export function scene(
  title: string,
  buttons: string[],
  play: (scene: Scene) => Promise<void>,
  device?: BrowserContextOptions,
) {
  for (const name of buttons) covered.add(name);
  test(title, async ({ stage, signIn }) => {
    // The host takes its environment when it starts. Without this, a scripted failure would be retried for minutes.
    await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
    const tab = await signIn(device);
    const hand = await Hand.on(tab);
    const writes = new Writes(tab);
    const clicked = new Set<string>();
    const twice: Scene["twice"] = async (name, control, effect) => {
      const { shown = () => gone(control) } = effect;
      await control.waitFor();
      if (effect.writes) await writes.take();
      await hand.doubleClick(control, shown);
      if (effect.writes) expect(await writes.take(), name).toEqual(effect.writes);
      await shown();
      await tab.lookAway();
      clicked.add(name);
    };
    await play({ stage, tab, signIn, twice });
    expect(clicked).toEqual(new Set(buttons));
    expect(await tab.page.locator(".toast.failure").allInnerTexts()).toEqual([]);
  });
}

/** Opens a menu, and gives its entry with this text. */
export async function inMenu(tab: Tab, menu: string | RegExp, text: string): Promise<Locator> {
  await tab.button(menu).click();
  return tab.page.locator("[role^=menuitem]:visible").filter({ hasText: text });
}
