import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { expectText } from "./support/tab";
import { DESKTOP, test } from "./support/test";

const DAY_MS = 86_400_000;

test("the usage page is loaded once it is opened, and sums by day, project and agent", async ({
  stage,
  signIn,
}) => {
  await stage.installCodex();
  await stage.run("claude", "-p", "old talk");
  await stage.sh(`sed -i 's/"timestamp":"[^"]*"/"timestamp":"${new Date(Date.now() - 10 * DAY_MS).toISOString()}"/g' \
    ~/.claude/projects/*/*.jsonl`);
  await stage.abide("import", "--all");
  await stage.abide("run", "new talk");
  stage.write("../other/file", "");
  await stage.abide("run", "--agent", "codex", "--dir", `${stage.home}/other`, "third talk");

  const tab = await signIn({ ...DESKTOP, timezoneId: "Pacific/Kiritimati" });
  const fetched = () => performance.getEntriesByType("resource").map(({ name }) => name);
  expect((await tab.page.evaluate(fetched)).join()).not.toMatch(/usage/i);
  await tab.sidebar.getByRole("link", { name: "Usage" }).click();

  // The stand-in for the model counts 20 tokens for each reply.
  const rows = (name: string) => expectText(tab.page.getByRole("table", { name }).locator("tbody tr"));
  await rows("Usage by agent").toMatch(/^claude \S+ 40 <?\$[\d.]+ codex \S+ 20 –$/);
  await rows("Usage by project").toMatch(/^~\/project \S+ 40 \S+ ~\/other \S+ 20 –$/);
  await tab.page.getByText("No cost is reported by codex.").waitFor();
  await tab.button("Tokens").click();
  const days = tab.page.getByRole("img", { name: "Tokens by day" }).locator("> *");
  const daysWithBars = () =>
    days.evaluateAll((all) => all.flatMap((day, index) => (day.firstChild ? index : [])));
  expect(await daysWithBars()).toEqual([19, 29]);
  await days.nth(19).hover();
  await expectText(tab.page.locator("figcaption")).toMatch(/ tokens in, 20 out$/);
  await expectAccessible(tab.page);

  // A host that does not know the zone by its name is given its offset.
  await tab.page
    .context()
    .route(/time_zone=Pacific/, (route) =>
      route.continue({ url: route.request().url().replace("Pacific", "Nowhere") }),
    );
  await tab.button("7 days").click();
  await rows("Usage by agent").toMatch(/^claude \S+ 20 /);
  expect(await daysWithBars()).toEqual([6]);
});
