import { failedThreadWithBackgroundWork } from "../test/support/scenes";
import { bash, hold, say } from "../test/support/stage";
import { test } from "./camera";
import { fix, openShop, REPORT, read } from "./shop";

const CART = `export class Cart {
  writes = [];

  async saved() {
    // Resolves once every queued write is on disk.
    await Promise.all(this.writes.splice(0));
  }
}
`;

test("changes, search and putting a thread away", async ({ stage, camera }) => {
  const shop = openShop(stage);
  stage.allow("Edit", "Bash");
  stage.write("../cart.js", CART);
  await stage.commitAll(shop);
  await stage.replies(
    [hold("neighbour"), read(shop, "test/cart.test.js")],
    [bash("echo '- Carts are saved.' > CHANGELOG.md")],
    [say("The changelog has a new entry.")],
    [fix(shop)],
    [bash("cp ~/cart.js src/cart.js; mv src/checkout.js src/pay.js")],
    [say(REPORT)],
  );
  const thread = await stage.start("Fix the flaky cart test", "--dir", shop);
  await stage.reached("neighbour");
  await stage.abide("run", "--dir", shop, "Update the changelog");
  await stage.release("neighbour");
  await stage.settled(thread);
  const shots = await camera();
  await shots.shoot("changes", async (tab) => {
    await tab.go(`/t/${thread}?changes=thread`);
    await tab.button("Comment on line 6 of src/cart.js").click();
    await tab.page.keyboard.type("A write that fails should not hide the others.");
  });
  await shots.shoot("commit", async (tab) => {
    await tab.button("Commit…").click();
    await tab.page.getByLabel("Commit message").fill("Wait for the cart to be saved");
    await tab.button("Commit 4 files").waitFor();
  });
  await shots.shoot("search", async (tab) => {
    await tab.go("/search?q=cart");
    await tab.page.getByRole("option").first().waitFor();
  });
  await shots.shoot("palette-search", async (tab) => {
    await tab.press("ControlOrMeta+k");
    await tab.page.keyboard.type("guest");
    await tab.page.getByRole("dialog").locator(".snippet").first().waitFor();
  });
  await shots.shoot("found", async (tab) => {
    await tab.page.getByRole("dialog").locator(".snippet").last().click();
    await tab.page.locator(".found pre").first().waitFor();
  });
  await shots.shoot("thread-menu", async (tab) => {
    await tab.button("Thread actions").click();
    await tab.page.getByRole("menu").waitFor();
  });

  await shots.shoot("new-worktree", async (tab) => {
    await tab.go("/new");
    await tab.button("Worktree").click();
  });
  await stage.replies(
    [bash("echo 'export const LIMIT = 5;' > src/coupons.js")],
    [say("Five tries a minute.")],
  );
  const apart = await stage.start("Rate-limit the coupon endpoint", "--dir", shop, "--worktree");
  await stage.settled(apart);
  await shots.shoot("delete", async (tab) => {
    await tab.open(apart);
    await tab.choose("Thread actions", "Delete");
  });
  await shots.shoot("kept-worktree", async (tab, isPhone) => {
    await tab.button("Cancel").click();
    if (isPhone) await tab.choose("Thread actions", "Restore");
    await tab.choose("Thread actions", "Archive");
    await tab.page.getByText("Kept the worktree").waitFor();
  });
});

test("importing, and a folder that has moved", async ({ stage, camera }) => {
  const shop = openShop(stage);
  const talk = (prompt: string) => stage.sh(`cd ${shop}; claude -p '${prompt}'`);
  await talk("Explain the rounding in invoice totals");
  await stage.sh('for file in ~/.claude/projects/*/*.jsonl; do echo "{torn" >> $file; done');
  await talk("Add CSV export to the audit log");
  await talk("Upgrade the payment SDK");
  const shots = await camera();
  await shots.shoot("import-offer", (tab) => tab.page.getByText("Bring your history").waitFor());
  await shots.shoot("import", async (tab, isPhone) => {
    await tab.go("/import");
    await tab
      .button("Import")
      .nth(isPhone ? 0 : 2)
      .click();
    await tab.page.getByText("items added").waitFor();
    await tab.page.getByText("to import").waitFor();
  });
  await shots.shoot("importing", async (tab) => {
    await tab.page.context().route("**/api/imports", () => {});
    await tab.button("Import all").click();
    await tab.page.getByRole("progressbar").waitFor();
  });

  const thread = await stage.start("Split the accounts table", "--dir", `${stage.home}/code/ledger`);
  await stage.settled(thread);
  await shots.shoot("no-repository", async (tab) => {
    await tab.go(`/t/${thread}?changes=thread`);
    await tab.page.getByText("not in a git repository").waitFor();
  });
  await stage.abide("host", "stop");
  await stage.sh("mv ~/code/ledger ~/code/books");
  await stage.abide("send", thread, "--detach", "Now the invoices");
  await shots.shoot("moved", async (tab) => {
    await tab.open(thread);
    await tab.button("Find the folder…").waitFor();
  });
});

test("usage", async ({ stage, camera }) => {
  const shop = openShop(stage);
  await stage.installCodex();
  const shots = await camera();
  await shots.shoot("usage-empty", async (tab) => {
    await tab.go("/usage");
    await tab.page.getByText("No tokens were used").waitFor();
  });

  // Copies of one conversation, moved to earlier days, give the chart a past.
  await stage.sh(`cd ${shop}; claude -p talk; cd ~/.claude/projects/*; file=$(ls *.jsonl); id=\${file%.jsonl}
    for n in $(seq 100 160); do copy=\${id%???}$n; at=$(date -u -d "$((n * n % 31)) days ago" +%FT%TZ)
      sed "s/$id/$copy/g; s/\\"timestamp\\":\\"[^\\"]*/\\"timestamp\\":\\"$at/g" $file > $copy.jsonl; done`);
  await stage.abide("import", "--all");
  await stage.abide("run", "--dir", shop, "Fix the flaky cart test");
  await stage.abide("run", "--agent", "codex", "--dir", `${stage.home}/code/ledger`, "Split the table");
  await shots.shoot("usage", async (tab) => {
    await tab.go("/usage");
    await tab.button("Tokens").click();
  });
});

test("a hand-over that would end work", async ({ stage, camera }) => {
  await stage.export("CLAUDE_CODE_MAX_RETRIES", "0");
  await stage.installCodex();
  const thread = await failedThreadWithBackgroundWork(stage);
  const shots = await camera();
  await shots.shoot("failed-with-subagent", async (tab) => {
    await tab.open(thread);
    await tab.button("Hand over").waitFor();
  });
  await shots.shoot("hand-over", async (tab) => {
    await tab.choose("Hand over", "Continue with codex");
    await tab.dialog.waitFor();
  });
});
