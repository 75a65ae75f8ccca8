import { test } from "./camera";
import { openShop } from "./shop";

test("the first run, settings and signing in", async ({ stage, camera }) => {
  openShop(stage);
  stage.write("../abide/config.toml", 'public_url = "https://desk.example.ts.net"');
  const shots = await camera();
  await shots.shoot("first-run", (tab) => tab.button("Run the demo").waitFor());
  await shots.shoot("folders", async (tab) => {
    await tab.button("Choose a folder").click();
    await tab.page.getByRole("option", { name: "code" }).click();
    await tab.page.getByRole("option", { name: "shop" }).waitFor();
  });
  await shots.shoot("refusal", async (tab) => {
    await tab.press("Escape");
    await tab.composer.fill("Fix the flaky test");
    await tab.button("Send").click();
    await tab.button("Dismiss").waitFor();
  });
  await shots.shoot("settings", async (tab) => {
    await tab.go("/settings");
    await tab.button("Run the demo").waitFor();
  });
  await shots.shoot("disk-use", async (tab) => {
    await tab.list("Your data").getByText("Journal").waitFor();
    await tab.list("Your data").scrollIntoViewIfNeeded();
  });
  await shots.shoot("pairing", async (tab) => {
    await tab.button("Pair a device").click();
    await tab.page.getByRole("img", { name: "QR code" }).waitFor();
  });

  const thread = await stage.start("Upgrade the payment SDK");
  await stage.settled(thread);
  await shots.tabs.desktop.open(thread);
  await shots.tabs.desktop.choose("Thread actions", "Archive");
  await shots.tabs.desktop.page.getByRole("main").getByText("Archived").waitFor();
  await shots.shoot("archived", async (tab) => {
    await tab.go("/archived");
    await tab.button("Restore").waitFor();
  });
  await shots.shoot("no-thread", async (tab) => {
    await tab.go("/t/ffffffff");
    await tab.page.getByText("no such thread").waitFor();
  });
  await shots.shoot("sign-in", async (tab) => {
    await tab.go("/settings");
    await tab.button("Sign out").click();
    await tab.button("Sign in").waitFor();
  });
  await shots.shoot("expired-link", async (tab) => {
    await tab.go("/#pair=spent");
    await tab.page.getByText("used or expired").waitFor();
  });
});
