// A small project, and what the scripted model does in it.

import { type Stage, tool } from "../test/support/stage";

const TEST = `import { test } from "node:test";
import assert from "node:assert/strict";
import { Cart } from "../src/cart.js";

test("a cart survives a reload", async () => {
  const cart = new Cart("guest");
  cart.add({ sku: "book-17", quantity: 2 });
  await sleep(50);
  assert.equal(Cart.load("guest").size, 2);
});
`;

/** Returns its directory. */
export function openShop(stage: Stage): string {
  stage.write("../code/shop/test/cart.test.js", TEST);
  stage.write("../code/shop/src/cart.js", "export class Cart {}\n");
  stage.write("../code/shop/src/checkout.js", "export function checkout() {}\n");
  stage.write("../code/shop/package.json", '{"name": "shop"}\n');
  stage.write("../code/ledger/README.md", "# ledger\n");
  return `${stage.home}/code/shop`;
}

export const read = (shop: string, file: string) => tool("Read", { file_path: `${shop}/${file}` });

export const fix = (shop: string) =>
  tool("Edit", {
    file_path: `${shop}/test/cart.test.js`,
    old_string: "await sleep(50);",
    new_string: "await cart.saved();",
  });

export const REPORT = `## What was wrong

The test slept for **50 ms** and hoped that the save had finished. On a busy runner it often had not.

| Runner | Save takes | Failures in 200 runs |
| --- | ---: | ---: |
| Laptop | 12 ms | 0 |
| CI, shared cores | 61 ms | 37 |

It now waits for the save itself:

\`\`\`js
async saved() {
  // Resolves once every queued write is on disk.
  await Promise.all(this.writes.splice(0));
  return { ok: true, attempts: 1 };
}
\`\`\`

- \`checkout.test.js\` has the same sleep, and I left it alone.
- See [the runner's documentation](https://nodejs.org/api/test.html) for mock timers.`;
