// Continuing a thread, and handing it over, while more than its own turn is involved.

import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import { failedThreadWithBackgroundWork } from "./support/scenes";
import { say, tool, usageLimit } from "./support/stage";
import { expectText, gone } from "./support/tab";
import { test } from "./support/test";

test("a turn that fails while its subagent works is continued, and a hand-over says what it would end", async ({
  stage,
  signIn,
}) => {
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.installCodex();
  const tab = await signIn();
  const thread = await failedThreadWithBackgroundWork(stage);
  await tab.open(thread);
  await tab.region("Failed").waitFor();
  await tab.choose("Hand over", "Continue with codex");
  await expectText(tab.list("Work that ends")).toBe("The command sleep 600 The subagent Scout");
  await expectAccessible(tab.page);
  await tab.button("Cancel").click();

  await stage.replies([say("Through.")]);
  await tab.button("Continue").click();
  await gone(tab.region("Failed"));
  await expectText(tab.transcript).toMatch(/Scout working.* Through\./);
  expect(await stage.show(thread)).toMatchObject({ agent: "claude", background: [{ command: "sleep 600" }] });
});

test("a hand-over for a delegated subagent that is out of quota changes its agent alone", async ({
  stage,
  signIn,
}) => {
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.subscribe();
  await stage.installCodex();
  const spawn = { name: "Tester", prompt: "Your name as a child is Tester.", agent: "claude" };
  await stage.replies([tool("mcp__abide__spawn_subagent", spawn)]);
  await stage.repliesAs("Tester", [usageLimit]);
  const tab = await signIn();
  const parent = await stage.start("delegate");
  await tab.open(parent);
  await expectText(tab.region("Paused")).toContain("The subagent Tester");
  await tab.choose("Hand over", "Continue with codex");

  await expectText(tab.transcript).toMatch(/Tester codex completed/);
  expect((await stage.show(parent)).agent).toBe("claude");
});
