import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";
import { bash, hold, say } from "./support/stage";
import { configureSynthetic } from "./support/synthetic";
import { expectText } from "./support/tab";
import { test } from "./support/test";

test("HTML, scripts, javascript: links and remote images stay inert, while Markdown is drawn", async ({
  stage,
  signIn,
}) => {
  const fetched: unknown[] = [];
  const server = createServer((request, response) => response.end(String(fetched.push(request.url))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const remote = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const blocks = [
    "<script>window.ran = true</script>",
    `Inline <img src="${remote}/tag.png" onerror="window.ran = true"> too.`,
    "[click me](javascript:window.ran=true) [or me](JaVaScRiPt&#58;window.ran=true) [data](data:text/html,x)",
    `![a cat](${remote}/cat.png)`,
    "| Left | Right |\n| --- | --- |\n| 1 < 2 | `<b>` |",
    "```js\nconst html = '<i>';\n```",
    "The **last ",
  ];
  await stage.replies([say(blocks.join("\n\n")), hold("stream"), say("word**.")]);
  const tab = await signIn();
  await tab.open(await stage.start("<b>my own</b> words"));

  const expectInert = async () => {
    await tab.shows("<script>window.ran = true</script>");
    await tab.shows("<b>my own</b> words");
    await tab.transcript.getByText("click me").click();
    expect(await tab.transcript.locator("script, img, b, i").count()).toBe(0);
    const links = await tab.transcript
      .locator("a")
      .evaluateAll((links) => links.map((a) => a.getAttribute("href")));
    expect(links).toEqual([`${remote}/cat.png`]);
    await expectText(tab.transcript.getByRole("cell")).toBe("1 < 2 <b>");
    await expectText(tab.transcript.locator(".hljs-keyword")).toBe("const");
  };
  await expectText(tab.transcript.locator("strong")).toBe("last");
  await expectInert();
  await stage.release("stream");
  await tab.shows("Worked for");
  await expectInert();
  expect([await tab.page.evaluate("window.ran"), fetched]).toEqual([undefined, []]);
});

test("a request spells out the characters that would disguise its command", async ({ stage, signIn }) => {
  await stage.replies([bash("touch safe\u202etxt.sh")]);
  const tab = await signIn();
  await tab.open(await stage.start("go"));
  await expectText(tab.region("Request").locator("pre")).toBe("touch safe⟨U+202E⟩txt.sh");
});

test("of a 10 MB output and a 100,000-character line, only a part is laid out", async ({ stage, signIn }) => {
  configureSynthetic(stage);
  const thread = await stage.start("huge");
  await stage.settled(thread);
  const tab = await signIn();
  await tab.open(thread);
  await tab.shows("40K more characters");
  await tab.button(/Worked for/).click();
  await tab.button("cat huge.log").click();
  await tab.shows("10M more characters");
  expect((await tab.transcript.innerText()).length).toBeLessThan(100_000);

  const download = tab.page.waitForEvent("download");
  await tab.button("Download all").first().click();
  expect(stage.read(await (await download).path())).toHaveLength(10_000_000);
});
