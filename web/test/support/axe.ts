import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { allReady } from "./tab";

/** Fails on any serious or critical violation on the page as it stands, in the light or the dark theme. */
export async function expectAccessible(page: Page) {
  // axe does not check the contrast of a dimmed button.
  await allReady(page);
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    expect(serious, `in the ${colorScheme} theme`).toEqual([]);
  }
}
