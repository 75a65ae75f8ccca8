import { gone } from "../test/support/tab";
import { test } from "./camera";

test("other machines", async ({ stage, big, camera }) => {
  big.configure(`copy = [".env"]\nsetup = "cat ${stage.home}/gate"`);
  await stage.sh("mkfifo ../gate");
  const thread = await stage.start("Fix the flaky test", "--agent", "demo");
  const shots = await camera();

  await shots.shoot("new-on-machine", async (tab) => {
    await tab.go(`/new?dir=${stage.project}`);
    await tab.choose("Machine: default", "big");
    await tab.button("Agent: claude").waitFor();
  });
  await shots.shoot("move", async (tab) => {
    await tab.open(thread);
    await tab.choose("Thread actions", "Move to another machine…");
  });
  await shots.shoot("move-agreement", async (tab) => {
    await tab.button("Move to big").click();
    await tab.button("Agree and go on").waitFor();
  });
  await shots.tabs.desktop.lookAway();
  await shots.tabs.desktop.button("Agree and go on").click();
  await shots.shoot("moving", (tab) => tab.list("Move").waitFor());
  await stage.sh(": > ../gate");
  await shots.shoot("moved", (tab) => gone(tab.list("Move")));

  big.configure("");
  const asking = await stage.start("Speed up the checkout", "--agent", "demo", "--on", "big");
  await stage.settled(asking);
  big.cutLink();
  await stage.abide("send", asking, "--detach", "Then run the linter");
  await shots.shoot("unreachable", async (tab) => {
    await tab.open(asking);
    await tab.region("Unreachable").waitFor();
  });
  await shots.shoot("abandon", (tab) => tab.button("Abandon…").click());
  await shots.shoot("machines", async (tab) => {
    await tab.go("/machines");
    await tab.region("big").waitFor();
  });
});
