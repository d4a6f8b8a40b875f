import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "./support/fixtures.js";
import { listen } from "./support/host.js";
import { startNginx } from "./support/nginx.js";

const test = base.extend({
  panelUrl: ({ voter }, use) => use(`http://localhost:${voter.port}/ui`),
  /** Takes a screenshot, and checks the page for accessibility and width. */
  inspect: ({}, use, testInfo) => use(async (page, name) => {
    await page.screenshot({ path: testInfo.outputPath(`${name}.png`), fullPage: true });
    expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
  }),
  /** Runs `voter member invite`, and returns the link. */
  invite: ({ voter, panelUrl }, use) => use(async (...name) => {
    const { stdout } = await voter.cli(["member invite", ...name, "--panel-url", panelUrl].join(" "));
    return stdout.match(/http\S+/)[0];
  }),
  /** Adds a member, and returns their link and what proposes with their token. */
  add: ({ voter, panelUrl }, use) => use(async (name, url = panelUrl) => {
    const { stdout } = await voter.cli(`member add ${name} --panel-url ${url}`);
    const headers = { authorization: `Bearer ${stdout.match(/voter_\w+/)[0]}`, "content-type": "application/json" };
    const propose = async (prompt) => {
      const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "voter_propose_change", arguments: { prompt } } };
      const reply = await fetch(`http://127.0.0.1:${voter.port}/mcp`, { method: "POST", headers, body: JSON.stringify(call) });
      return (await reply.json()).result.structuredContent.proposal_id;
    };
    return { link: stdout.match(/http\S+/)[0], propose };
  }),
});
test.use({ identity: "", isAlone: true });

async function join(page, link, name) {
  await page.goto(link);
  await page.getByLabel("Your name").fill(name);
  // Unlike a click, a key press returns before the page that it asks for has come.
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

test("a member follows a link from a chat, votes and signs out", async ({ page, voter, add, panelUrl, inspect }) => {
  const ada = await add("Ada");
  await ada.propose("Ship it");
  const chat = await listen((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(`<a href="${ada.link}">Join</a> <a href="${panelUrl}">Vote</a>`));
  const follow = async (name) => {
    await page.goto(`http://chat.test:${chat.port}`);
    await page.getByRole("link", { name }).click();
  };
  await follow("Join");
  await expect(page.locator("#sign-in")).toBeVisible();
  await inspect(page, "join");
  await page.getByRole("button", { name: "Sign in as Ada" }).click();
  await expect(page).toHaveURL(panelUrl);
  expect(await page.evaluate(() => document.cookie)).toBe("");

  await follow("Vote");
  await expect(page.locator("#link")).toHaveText("Live");
  await inspect(page, "board");
  await page.getByRole("button", { name: "Approve" }).click();
  await expect(page.locator("#approved")).toContainText("Ship it");
  expect(await voter.sql("SELECT voter FROM vote")).toEqual([{ voter: "Ada" }]);

  await follow("Join");
  await expect(page.locator("#voter")).toContainText("Voting as Ada");
  await page.getByRole("button", { name: "Voting as Ada" }).click();
  await inspect(page, "menu");
  await page.getByRole("link", { name: "Sign out" }).click();
  await expect(page.locator("#sign-out")).toContainText("only browser");
  await inspect(page, "sign-out");
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("alert")).toContainText("only members");
  await follow("Join");
  await expect(page.getByRole("alert")).toContainText("already used");
  await inspect(page, "used");
  chat.close();
});

test("a team joins, votes and looks after itself, and a removed member's open panel empties", async ({ page, browser, voter, invite, panelUrl, inspect }) => {
  await voter.cli("rules --required-approvals 3");
  const firstLink = await invite();
  await page.goto(firstLink);
  await inspect(page, "first-link");
  await join(page, firstLink, "Ada");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy" }).click();
  const invitation = await page.evaluate(() => navigator.clipboard.readText());
  await expect(page.getByText("from Ada")).toContainText("expires in 1 hr");
  await inspect(page, "invitation");

  const bo = await (await browser.newContext({ viewport: { width: 320, height: 700 }, colorScheme: "dark" })).newPage();
  await join(bo, invitation, "ADA");
  await expect(bo.getByRole("alert")).toContainText("is taken");
  await inspect(bo, "name-taken");
  await join(bo, invitation, "Bo");
  await expect(page.locator("#members bdi:visible")).toHaveText(["Ada", "Bo"]);

  const post = async (route, body, headers) => (await fetch(`http://127.0.0.1:${voter.port}${route}`, {
    method: "POST", headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body),
  })).json();
  const { code, token } = await post("/mcp/login", { machine: "bo@laptop" });
  await bo.goto(`${panelUrl}/device`);
  await bo.getByLabel("The code").fill(code.toLowerCase());
  await bo.keyboard.press("Enter");
  await expect(bo.locator("#device")).toContainText("bo@laptop");
  await inspect(bo, "device");
  await bo.getByRole("button", { name: "Let it in" }).click();
  await expect(bo.locator("#device")).toContainText("now works for Bo");
  await bo.goto(`${panelUrl}/team`);
  await expect(bo.getByText("created just now")).toBeVisible();
  await inspect(bo, "team-of-member");
  const params = { name: "voter_propose_change", arguments: { prompt: "Ship it" } };
  await post("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }, { authorization: `Bearer ${token}` });

  await page.goto(invitation);
  await expect(page.locator("#sign-in")).toContainText("signs you out");
  await inspect(page, "somebody-elses-link");
  for (const person of [page, bo]) {
    await person.goto(panelUrl);
    await person.getByRole("button", { name: "Approve" }).click();
    await expect(person.locator("#proposal-1")).toContainText("You approved");
  }
  await expect(page.locator("#proposal-1")).toContainText("2 of 3 approvals");

  await page.getByRole("link", { name: "Team" }).click();
  await page.getByText("Remove", { exact: true }).click();
  await inspect(page, "team-of-admin");
  await page.getByRole("button", { name: "Remove Bo" }).click();
  await expect(bo.getByRole("alert")).toContainText("You were removed");
  await expect(bo.locator("body")).not.toContainText(/You approved|Ship it/);
  await inspect(bo, "removed");
  await page.goto(panelUrl);
  await expect(page.locator(".activity")).toContainText("Ada removed a member: Bo");
});

test("a double click on a slow line signs in, with every kind of link", async ({ browser, voter, invite }) => {
  for (const [name, member] of [["Ada", []], ["Bo", []], ["Ada", ["ada"]]]) {
    const page = await (await browser.newContext()).newPage();
    await page.goto(await invite(...member));
    if (member.length === 0) await page.getByLabel("Your name").fill(name);
    const network = await page.context().newCDPSession(page);
    await network.send("Network.enable");
    await network.send("Network.emulateNetworkConditions", { offline: false, latency: 200, downloadThroughput: -1, uploadThroughput: -1 });
    let posts = 0;
    page.on("request", (request) => { posts += Number(request.method() === "POST"); });
    // Playwright's own clicks would wait for the first one's page.
    await page.locator("form button").evaluate((button) => {
      button.click();
      setTimeout(() => button.click(), 120);
    });
    await expect(page.locator("#voter")).toContainText(`Voting as ${name}`);
    expect(posts).toBe(2);
  }
  expect(await voter.sql("SELECT id FROM member ORDER BY id")).toEqual([{ id: "Ada" }, { id: "Bo" }]);
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });

  test("signing in and out keeps a proxy's prefix", async ({ page, context, voter, add }) => {
    const nginx = await startNginx(voter.port);
    try {
      await context.addCookies([{ name: "session", value: "somebody-else", url: nginx.origin }]);
      await page.goto((await add("ada", nginx.url)).link);
      await page.getByRole("button", { name: "Sign in as ada" }).click();
      await expect(page.locator("#voter")).toContainText("Voting as ada");
      await page.getByRole("link", { name: "Team" }).click();
      await page.getByRole("button", { name: "Get a link for another browser" }).click();
      await page.getByRole("link", { name: "Sign out" }).first().click();
      await page.getByRole("button", { name: "Sign out" }).click();
      await expect(page).toHaveURL(`${nginx.url}ui`);
      await expect(page.getByRole("alert")).toContainText("only members");
    } finally {
      await nginx.stop();
    }
  });
});

test.describe("an open board", () => {
  test.use({ identity: "open" });

  test("refuses a browser that reaches it under another name", async ({ page, voter }) => {
    await page.goto(`http://elsewhere.test:${voter.port}/ui`);
    await expect(page.getByRole("alert")).toContainText("as localhost");
  });
});
