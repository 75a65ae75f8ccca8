import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { expectAccessible } from "./support/axe";
import type { Stage } from "./support/stage";
import { expectText, gone, type Tab } from "./support/tab";
import { PHONE, test } from "./support/test";

const FULL_SCREEN_PROGRAM = readFileSync("../crates/testkit/full-screen.sh", "utf8");

/** The rows on the screen, up to the last that shows anything. */
const expectScreen = (tab: Tab) =>
  expect.poll(async () => {
    const rows = await tab.page.locator(".xterm-rows > div").allTextContents();
    return rows
      .map((row) => row.replaceAll("\u00a0", " ").trimEnd())
      .join("\n")
      .trimEnd();
  });

const statusOf = (tab: Tab) => tab.region("Terminal").getByRole("status");

async function openIdleThread(stage: Stage, tab: Tab) {
  const thread = await stage.start("go", "--agent", "demo");
  await stage.abide("stop", thread);
  await tab.open(thread);
}

test("a full-screen program is drawn correctly after the host is killed, and after an upgrade", async ({
  stage,
  signIn,
}) => {
  stage.write("program.sh", FULL_SCREEN_PROGRAM);
  const tab = await signIn();
  const loaded: string[] = [];
  tab.page.on("request", (request) => loaded.push(request.url()));
  await openIdleThread(stage, tab);
  expect(loaded.join()).not.toContain("vendor-terminal");
  await tab.button("Terminal").click();
  await expectScreen(tab).toBe("ready>");
  expect(loaded.join()).toContain("vendor-terminal");
  // This is more than the host sends ahead of what has been drawn.
  await tab.page.keyboard.type("seq 50000; sh program.sh\n");
  await expectScreen(tab).toContain("first");
  await tab.press("a");
  await expectScreen(tab).toBe(" HEADER\n  first +\nkey a\n\n┌──┐ FOOTER");

  await stage.killHost();
  await expectText(statusOf(tab)).toMatch(/^Reconnecting/);
  await stage.abide("host", "start");
  await tab.button("End…").waitFor();
  await tab.press("b");
  await expectScreen(tab).toBe(" HEADER\n  first +\nkey a +\nkey b\n┌──┐ FOOTER");

  await stage.sh('link=$(command -v abide); cp "$link" ~/upgraded; ln -sf ~/upgraded "$link"');
  await stage.abide("host", "restart");
  await tab.page.reload();
  await expectScreen(tab).toContain("key b");
  await tab.press("c");
  await expectScreen(tab).toBe(" HEADER\nkey a +\nkey b +\nkey c\n┌──┐ FOOTER");
  await expectAccessible(tab.page);

  await tab.press("q");
  await expectScreen(tab).toMatch(/\n49999\n50000\nready>$/);
});

test("a phone has the keys that it lacks, sees the last screen after a reboot, and is cut off when revoked", async ({
  stage,
  signIn,
}) => {
  const tab = await signIn(PHONE);
  await openIdleThread(stage, tab);
  await tab.button("Terminal").tap();
  await expectScreen(tab).toBe("ready>");
  await gone(tab.transcript);
  await tab.page.keyboard.type("cat -v\n");
  for (const key of ["Esc", "Up", "Up"]) await tab.button(key).tap();
  await tab.button("Ctrl").tap();
  await tab.page.keyboard.type("ab");
  await expectScreen(tab).toBe("ready> cat -v\n^[^[[A^[[A^Ab");

  await expect.poll(() => stage.sh("cat $ABIDE_HOME/terminals/*/shell/screen.json")).toContain("^Ab");
  await stage.killEverything();
  await stage.abide("host", "start");
  await expectText(statusOf(tab)).toMatch(/ended when its machine restarted/);
  await expectScreen(tab).toContain("^Ab");
  await tab.ready(tab.button("Start a new one"));
  await tab.button("Start a new one").tap();
  await expectScreen(tab).toBe("ready>");

  // The app leaves by itself when its feed is refused, so this socket is one of the test's own.
  const watcher = await tab.page.evaluateHandle(async () => {
    const socket = new WebSocket(`ws://${location.host}/api/terminal`);
    const events: string[] = [];
    socket.onmessage = ({ data }) => typeof data === "string" && events.push(JSON.parse(data).event);
    await new Promise((resolve) => socket.addEventListener("open", resolve));
    const token = JSON.parse(localStorage.getItem("abide.token") ?? "");
    const thread = location.pathname.slice("/t/".length);
    socket.send(JSON.stringify({ token, thread, size: { columns: 80, rows: 24 }, start: "never" }));
    return events;
  });
  await expect.poll(() => watcher.jsonValue()).toContain("screen");
  const [device] = JSON.parse(await stage.abide("devices", "--json"));
  await stage.abide("devices", "--revoke", device.id);
  await expect.poll(() => watcher.jsonValue()).toContain("refused");
});
