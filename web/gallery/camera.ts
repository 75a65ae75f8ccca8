import { expectAccessible } from "../test/support/axe";
import { allReady, type Tab } from "../test/support/tab";
import { test as base, DESKTOP, PHONE } from "../test/support/test";

/** The same app on a desk and on a phone. */
export class Camera {
  constructor(readonly tabs: { desktop: Tab; phone: Tab }) {}

  /** Poses each tab, and takes it in both themes. All that is shown is also checked by axe. */
  async shoot(name: string, pose: (tab: Tab, isPhone: boolean) => Promise<unknown>) {
    for (const [size, tab] of Object.entries(this.tabs)) {
      await pose(tab, size === "phone");
      await tab.page.mouse.move(0, 0);
      await allReady(tab.page);
      for (const colorScheme of ["dark", "light"] as const) {
        await tab.page.emulateMedia({ colorScheme });
        await tab.page.screenshot({
          path: `screenshots/${name}.${size}.${colorScheme}.png`,
          animations: "disabled",
        });
      }
      await expectAccessible(tab.page);
    }
  }
}

export const test = base.extend<{ camera(): Promise<Camera> }>({
  async camera({ signIn }, use) {
    await use(async () => {
      const desktop = await signIn({ ...DESKTOP, deviceScaleFactor: 1.5 });
      return new Camera({ desktop, phone: await signIn({ ...PHONE, deviceScaleFactor: 1.5 }) });
    });
  },
});
