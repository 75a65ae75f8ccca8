import { bash, say } from "../test/support/stage";
import { test } from "./camera";
import { fix, openShop, REPORT, read } from "./shop";

test("rewinding and forking", async ({ stage, camera }) => {
  const shop = openShop(stage);
  stage.allow("Edit", "Bash");
  await stage.installCodex();
  await stage.commitAll(shop);
  await stage.replies(
    [say("The test reads the cart before its last write is on disk.")],
    [read(shop, "test/cart.test.js")],
    [fix(shop)],
    [bash("echo '- Carts are saved.' > CHANGELOG.md; mv src/checkout.js src/pay.js")],
    [say(REPORT)],
  );
  const thread = await stage.start("Why is the cart test flaky?", "--dir", shop);
  await stage.settled(thread);
  await stage.abide("send", thread, "Fix it, and tidy up");
  stage.write(`${shop}/CHANGELOG.md`, "- Carts are saved before checkout.\n");
  const shots = await camera();
  await shots.shoot("response-menu", async (tab) => {
    await tab.open(thread);
    await tab.responseMenu(0).click();
    await tab.page.getByRole("menuitem").first().waitFor();
  });
  await shots.shoot("rewind", async (tab) => {
    await tab.page.getByRole("menu").getByText("Rewind to here").click();
    await tab.list("Files that change").waitFor();
  });
  await stage.abide("rewind", thread, "--force", "--yes");
  await stage.abide("send", thread, "Fix only the test");
  await shots.shoot("rewound", (tab) => tab.open(thread));
  await shots.shoot("fork", (tab) => tab.chooseOnResponse(0, "Fork from here"));
  await shots.shoot("forked", async (tab) => {
    await tab.button("Fork").click();
    await tab.shows("Forked from");
  });
  await stage.replies([bash("echo 'export const cart = [];' > src/cart.js")], [say("Simpler.")]);
  await stage.abide("send", thread, "Simplify the cart");
  await shots.shoot("compare", async (tab) => {
    await tab.button("Changes").click();
    await tab.choose(/^Changes of/, /^Its origin/);
    await tab.region("Changed files").getByText("cart.js").waitFor();
    await tab.lookAway();
    await tab.button(/^Changes of/).click();
  });
});
