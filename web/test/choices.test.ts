// What the user chooses for a thread: its model, what it may do unasked, and its agent.

import { expect } from "vitest";
import { bash, say, usageLimit } from "./support/stage";
import { expectText, gone } from "./support/tab";
import { test } from "./support/test";

test("a model and an effort are changed, and the next turn has them", async ({ stage, signIn }) => {
  const [tab, thread] = [await signIn(), await stage.start("first")];
  await tab.open(thread);
  await tab.shows("Worked for");
  await tab.choose(/^Model:/, "sonnet");
  await tab.choose(/^Effort:/, "Low");
  await tab.button("Effort: Low").waitFor();
  await tab.send("second");
  await expectText(tab.transcript).toMatch(/second Worked for \d+s ack$/);
  expect(await stage.lastSent()).toMatchObject({
    model: expect.stringContaining("sonnet"),
    output_config: { effort: "low" },
  });
  await tab.button(/^Model:/).click();
  await expectText(tab.page.getByRole("menuitemradio", { checked: true })).toContain("sonnet");
});

test("a command that is always allowed is not asked about again, in the thread or the project", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn();
  const twice = (command: string) => stage.replies([bash(command)], [bash(command)], [say("Done.")]);
  for (const scope of ["thread", "project"]) {
    await twice("npm run build");
    await tab.open(await stage.start(`allow for the ${scope}`));
    await tab.choose("Always", `Allow for this ${scope}`);
    await tab.shows("Done.");
  }
  await twice("npm run build");
  await tab.open(await stage.start("a third thread"));
  await tab.shows("Done.");
});

test("a paused thread is handed to another agent, which is told what came before", async ({
  stage,
  signIn,
}) => {
  await stage.installCodex();
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.subscribe();
  await stage.replies([usageLimit], [say("Taken over.")]);
  const tab = await signIn();
  await tab.open(await stage.start("mend the fence"));
  await tab.choose("Hand over", "Continue with codex");
  await tab.shows("Taken over.");
  await tab.page.getByText("~/project · codex").waitFor();
  await gone(tab.region("Paused"));
  expect((await stage.heard()).at(-1)).toContain("mend the fence");
});
