// The panel in Firefox, over WebDriver BiDi.

import { execSync } from "node:child_process";
import puppeteer from "puppeteer-core";
import { expect, test } from "./support/fixtures.js";
import { listen, MOUNT } from "./support/host.js";

const PATCH = "diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1,2 +1,2 @@\n kept\n-old\n+new\n";

test("in Firefox, a proposal arrives live and takes a comment and a vote", async ({ host, voter, agent, visit }, info) => {
  test.slow();
  await voter.cli("rules --required-approvals 2");
  // Whatever Firefox would ask of its maker ends here.
  const sink = await listen((_, response) => response.writeHead(403).end());
  const proxy = Object.fromEntries(["http", "ssl"].flatMap((kind) => [[`network.proxy.${kind}`, "127.0.0.1"], [`network.proxy.${kind}_port`, sink.port]]));
  const browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: execSync("command -v firefox-esr || command -v firefox").toString().trim(),
    defaultViewport: { width: 1100, height: 900 },
    extraPrefsFirefox: {
      ...proxy,
      "network.proxy.type": 1,
      "network.proxy.failover_direct": false,
      "network.proxy.allow_bypass": false,
      "network.proxy.no_proxies_on": "withvibe.test",
      "network.dns.localDomains": "withvibe.test",
    },
  });
  try {
    const [page, faults] = [await browser.newPage(), []];
    page.on("pageerror", (error) => faults.push(error.message));
    const shows = (selector, text) => expect.poll(() => page.$$eval(selector, (found) => found.map((it) => it.innerText).join("\n")).catch(() => "")).toContain(text);
    await browser.setCookie({ name: "withvibe_session", value: "ada", domain: "withvibe.test", path: "/", sameSite: "Lax" });
    await page.goto(host.origin + MOUNT);
    await shows("#link", "Live");

    const id = await agent.propose("Use the **new** one", { patch: PATCH });
    await shows(".card .prompt", "Use the new one");
    await page.screenshot({ path: info.outputPath("board.png") });
    await Promise.all([page.waitForNavigation(), page.click(".to-patch")]);
    await shows("#link", "Live");
    await page.click(".line.added > i:not(:empty)");
    await page.keyboard.type("Why new?");
    await page.type("#dock textarea", "One question");
    await page.screenshot({ path: info.outputPath("pending.png") });
    await page.click("#dock .approve");
    await shows(".note-on-line .text", "Why new?");
    await shows("#dock .mine", "You approved");

    await (await visit("ben")).vote(id, "Approve");
    await shows("#dock .state", "approved");
    expect(await agent.wait(id)).toMatchObject({ comments: [{ comment: "One question" }], review_comments: [{ line: 2, comment: "Why new?" }] });
    expect(faults).toEqual([]);
  } finally {
    await browser.close();
    sink.close();
  }
});
