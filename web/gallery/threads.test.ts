import { expect } from "vitest";
import {
  bash,
  fail,
  hold,
  resume,
  say,
  sleep,
  subagent,
  think,
  tool,
  usageLimit,
} from "../test/support/stage";
import { test } from "./camera";
import { fix, openShop, REPORT, read } from "./shop";

test("a restart, among other threads", async ({ stage, camera, signIn }) => {
  const shop = openShop(stage);
  const ledger = `${stage.home}/code/ledger`;
  stage.allow("Edit", "Bash(grep:*)");
  const earlier = {
    "Explain the rounding in invoice totals": ledger,
    "Add CSV export to the audit log": ledger,
    "Upgrade the payment SDK": shop,
  };
  for (const [prompt, dir] of Object.entries(earlier)) await stage.abide("run", "--dir", dir, prompt);
  await stage.replies([bash("npm run migrate")]);
  await stage.settled(await stage.start("Split the accounts table", "--dir", ledger));

  await stage.replies(
    [read(shop, "test/cart.test.js"), read(shop, "src/cart.js"), bash("grep -rn sleep test")],
    [
      say("The test sleeps instead of waiting. I'll have a subagent look for the same mistake."),
      subagent("Scout"),
    ],
  );
  await stage.repliesAs("Scout", [read(shop, "src/checkout.js")], [hold("scouting")]);
  const thread = await stage.start("Fix the flaky cart test", "--dir", shop);
  await stage.reached("scouting");
  const shots = await camera();
  await shots.shoot("working", async (tab) => {
    await tab.open(thread);
    await tab.button(/Scout working/).click();
  });

  await shots.tabs.desktop.sidebar.getByText("Explain the rounding").click();
  await shots.tabs.desktop.sidebar.getByText("Upgrade the payment").click();
  await shots.tabs.desktop.shows("Upgrade the payment");
  await shots.tabs.desktop.sidebar.getByText("Fix the flaky").click();
  const [scout] = await stage.subagents(thread);
  await stage.killEverything();
  await shots.shoot("away", async (tab) => {
    await tab.page.getByText("The host is away").waitFor();
    await tab.composer.fill("Then look at the checkout test too");
    await tab.button("Queue").click();
    await tab.list("Not sent yet").waitFor();
  });
  for (const tab of Object.values(shots.tabs)) await tab.button("Take back").click();

  await stage.replies(
    [hold("cut off"), resume(scout.id)],
    [hold("scouted"), fix(shop)],
    [say("Fixed: the test raced its own timer. It now waits for `cart.saved()`, and no other test sleeps.")],
  );
  await stage.repliesAs("Scout", [sleep(4000), say("No other test sleeps.")]);
  await stage.abide("host", "start");
  await stage.reached("cut off");
  await shots.shoot("receipt", async (tab) => {
    await tab.composer.fill("");
    await tab.region("Receipt").waitFor();
  });
  await stage.release("cut off");
  await shots.tabs.desktop.shows(/^completed/);
  await stage.release("scouted");
  await stage.settled(thread);
  await shots.shoot("continued", async (tab) => {
    await tab.button("Dismiss").click();
    await tab
      .button(/Worked for/)
      .first()
      .click();
    await tab.shows("await cart.saved()");
  });

  await stage.replies([say("Reading the handlers."), hold("busy")]);
  await stage.start("Rate-limit the coupon endpoint", "--dir", shop);
  await stage.reached("busy");
  const cover = await signIn({ viewport: { width: 1200, height: 780 }, deviceScaleFactor: 2 });
  await cover.open(thread);
  await cover.button("Dismiss").click();
  await cover
    .button(/Worked for/)
    .first()
    .click();
  await cover.shows("await cart.saved()");
  await cover.composer.click();
  await cover.page.screenshot({ path: "../docs/screenshot.png", animations: "disabled" });

  await shots.shoot("threads", async (tab, isPhone) => {
    await tab.go("/new");
    await tab.page.getByText("is at work in this folder").waitFor();
    if (isPhone) await tab.button("Threads").click();
  });
  await shots.shoot("palette", async (tab) => {
    await tab.open(thread);
    await tab.press("ControlOrMeta+k");
    await tab.page.getByRole("option").first().waitFor();
  });
});

test("a transcript, and the composer", async ({ stage, camera }) => {
  const shop = openShop(stage);
  stage.allow("Edit", "Bash");
  stage.write("../.claude.json", JSON.stringify({ mcpServers: { tracker: { command: "false" } } }));
  const task = (subject: string) => tool("TaskCreate", { subject, description: subject });
  await stage.replies(
    [think("A test that fails now and then usually races something."), task("Find the race"), task("Fix it")],
    [tool("TaskUpdate", { taskId: "1", status: "completed" }), bash("cat test/cart.test.js; exit 1")],
    [read(shop, "test/cart.test.js")],
    [fix(shop)],
    [say(REPORT)],
  );
  const thread = await stage.start("Why is the cart test flaky?", "--dir", shop);
  await stage.settled(thread);
  const shots = await camera();
  await shots.shoot("answer", async (tab) => {
    await tab.open(thread);
    await tab.page.locator(".hljs-keyword").first().waitFor();
  });
  await shots.shoot("fold", async (tab) => {
    await tab.button(/Worked for/).click();
    await tab.button(/Thought/).click();
    await tab.button(/cat test/).click();
    await tab.shows("node:assert");
  });

  await stage.replies([say("The cart test is fixed.")]);
  await stage.abide("send", thread, "/compact");
  const server = tool("Bash", { command: "sleep 600", description: "Dev server", run_in_background: true });
  await stage.replies(
    [server],
    [say("The server is up. Next I am reading the **checkout "), hold("streaming")],
  );
  await stage.abide("send", thread, "--detach", "Start the dev server and check the checkout page");
  await stage.reached("streaming");
  await stage.abide("send", thread, "--detach", "Then update the changelog");
  await stage.abide("send", thread, "--detach", "And draft the release notes");
  await shots.shoot("queue", async (tab) => {
    await tab.open(thread);
    await tab.page.locator("input[type=file]").setInputFiles(["public/icon.png", "package.json"]);
    await tab.composer.fill("Use this as the icon");
    await tab.page.getByRole("img", { name: "icon.png" }).waitFor();
  });
  await shots.shoot("completions", async (tab) => {
    await tab.composer.fill("/co");
    await tab.page.getByRole("option").first().waitFor();
  });
  await shots.shoot("modes", async (tab) => {
    await tab.composer.fill("");
    await tab.button(/^Mode:/).click();
    await tab.page.getByRole("menu").waitFor();
  });
  await shots.shoot("edit-queued", async (tab) => {
    await tab.press("Escape");
    await tab.button("Edit").first().click();
    await tab.page.getByRole("dialog").waitFor();
  });
  await stage.abide("stop", thread);
  await shots.shoot("stopped", async (tab) => {
    await tab.press("Escape");
    await tab.shows("Stopped after");
  });
});

test("requests", async ({ stage, camera }) => {
  const shop = openShop(stage);
  const options = [
    { label: "Wait for the save", description: "Exact, and no slower than it has to be" },
    { label: "Mock the clock", description: "Fast, but hides real delays" },
  ];
  const questions = [{ question: "How should the test wait?", header: "Fix", multiSelect: false, options }];
  await stage.replies(
    [say("There are two ways to mend this."), tool("AskUserQuestion", { questions })],
    [read(shop, "test/cart.test.js")],
    [fix(shop)],
    [say("Now to see whether it holds."), bash("npm test -- --repeat 200 test/cart.test.js")],
  );
  const thread = await stage.start("Fix the flaky cart test", "--dir", shop);
  const shots = await camera();
  const { desktop } = shots.tabs;
  await shots.shoot("question", async (tab) => {
    await tab.open(thread);
    await tab.page.getByRole("radio").first().check();
  });
  await desktop.button("Answer").click();
  await shots.shoot("approve-edit", (tab) => tab.region("Request").getByText("cart.saved").waitFor());
  await desktop.button("Allow").click();
  await shots.shoot("approve-command", (tab) => tab.region("Request").getByText("repeat").first().waitFor());
  await shots.shoot("always", async (tab) => {
    await tab.button("Always").click();
    await tab.page.getByRole("menu").waitFor();
  });

  const planning = await stage.start("Plan the move to one checkout page", "--dir", shop, "--mode", "plan");
  await stage.settled(planning);
  // Claude Code shows the plan from a file of its own choosing.
  const file_path = /\S+\/\.claude\/plans\/\S+\.md/.exec((await stage.heard()).join())?.[0];
  const content =
    "## One checkout page\n\n1. Move the address form into `checkout.js`.\n2. Drop the two redirects.";
  await stage.replies([tool("Write", { file_path, content })], [tool("ExitPlanMode", {})]);
  await stage.abide("send", planning, "--detach", "Show me the plan");
  await shots.shoot("plan", async (tab) => {
    await tab.open(planning);
    await tab.button("Approve").waitFor();
  });
});

test("delegation", async ({ stage, camera }) => {
  const spawn = (name: string) =>
    tool("mcp__abide__spawn_subagent", { name, prompt: "Fix the flaky test", agent: "demo" });
  await stage.replies(
    [spawn("Cart"), spawn("Checkout")],
    [say("Two subagents are on it.")],
    [say("The cart is done.")],
  );
  const thread = await stage.start("Fix both flaky tests", "--dir", openShop(stage));
  const shots = await camera();
  await shots.shoot("delegated", async (tab) => {
    await tab.open(thread);
    await tab.button("1 of 2").waitFor();
  });
  await shots.tabs.desktop.button("Allow").click();
  await shots.tabs.desktop.shows("Result from");
  await shots.tabs.desktop.button(/^Stop /).click();
  await shots.shoot("results", async (tab) => {
    await tab.shows("stopped by you");
    await tab
      .button(/Result from/)
      .first()
      .click();
  });
  await shots.shoot("child", async (tab) => {
    await tab.page.getByRole("link", { name: "Open Cart's thread" }).click();
    await tab.button("Thread actions").click();
    await tab.page.getByRole("menu").waitFor();
  });
});

test("threads that cannot go on", async ({ stage, camera }) => {
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.subscribe();
  await stage.installCodex();
  const shots = await camera();
  const scenes = {
    failed: [fail(501)],
    "usage-limit": [usageLimit],
  };
  stage.write("../abide/config.toml", 'continue_after_limit = "auto"');
  for (const [name, reply] of Object.entries(scenes)) {
    await stage.replies(reply);
    const thread = await stage.start("Upgrade the payment SDK");
    await shots.shoot(name, async (tab) => {
      await tab.open(thread);
      await tab.button("Continue").waitFor();
    });
  }

  const migrate = bash("touch begun; tail -f begun");
  await stage.replies([migrate], [migrate]);
  await shots.tabs.desktop.open(await stage.start("Run the migration"));
  await shots.tabs.desktop.button("Allow").click();
  await expect.poll(() => stage.has("begun")).toBe(true);
  await stage.killEverything();
  await stage.abide("host", "start");
  await shots.shoot("may-have-run", async (tab) => {
    await tab.page.goto(shots.tabs.desktop.page.url());
    await tab.page.getByText("may already have run").waitFor();
  });
  await stage.abide("host", "stop");
  await shots.shoot("host-stopped", (tab) => tab.page.getByText("The host was stopped").waitFor());
});
