import { test as base, expect } from "./support/fixtures.js";
import { listen } from "./support/host.js";
import { startNginx } from "./support/nginx.js";

const test = base.extend({
  nginx: async ({ voter }, use) => {
    const nginx = await startNginx(voter.port);
    await use(nginx);
    await nginx.stop();
  },
  signIn: ({ nginx, context }, use) => use(() => context.addCookies([{ name: "session", value: "ben", url: nginx.origin }])),
});
test.use({ identity: "header", isAlone: true });

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with scripts" : "without scripts", () => {
    test.use({ javaScriptEnabled });

    test("behind nginx, redirects keep the prefix and a vote counts", async ({ nginx, signIn, page, agent }) => {
      await signIn();
      const id = await agent.propose("Ship it");
      for (const path of ["", "ui/"]) {
        await page.goto(nginx.url + path);
        await expect(page).toHaveURL(`${nginx.url}ui`);
      }
      await page.getByRole("button", { name: "Approve" }).click();
      await expect(page.locator("#approved")).toContainText("Ship it");
      await expect(page).toHaveURL(`${nginx.url}ui`);
      expect((await agent.wait(id)).decision).toBe("APPROVED");
    });
  });
}

test("the empty board gives the whole address for an agent", async ({ nginx, signIn, page }) => {
  await signIn();
  await page.goto(nginx.url);
  await expect(page.locator("#nothing-open code")).toHaveText(`voter init --url ${nginx.url}mcp`);
});

test("a page on another port of the same host cannot vote", async ({ nginx, signIn, page, voter, agent }) => {
  await signIn();
  const id = await agent.propose("Ship it");
  const form = `<form method="post" action="${nginx.url}ui/proposal/${id}/vote"><button name="vote" value="approve">Play</button></form>`;
  const app = await listen((_, response) => response.writeHead(200, { "content-type": "text/html" }).end(form));
  await page.goto(`http://team.test:${app.port}`);
  const [response] = await Promise.all([page.waitForResponse(/\/vote$/), page.getByText("Play").click()]);
  app.close();
  expect([response.status(), await response.request().headerValue("cookie")]).toEqual([403, "session=ben"]);
  expect(await voter.sql("SELECT * FROM vote")).toEqual([]);
});

test("an expired session says to sign in again, and the comment waits", async ({ nginx, signIn, page, agent }) => {
  await signIn();
  const id = await agent.propose("Ship it");
  await page.goto(nginx.url);
  await expect(page.locator("#link")).toHaveText("Live");
  await page.getByLabel(`Comment on #${id}`).fill("Not on a Friday");
  await page.context().clearCookies();
  await page.getByRole("button", { name: "Reject" }).click();
  await expect(page.locator(".vote .outcome")).toContainText("Sign in again");
  await page.getByRole("link", { name: "Sign in again" }).click();
  await expect(page).toHaveURL(/\/login$/);

  await signIn();
  await page.goto(nginx.url);
  await expect(page.getByLabel(`Comment on #${id}`)).toHaveValue("Not on a Friday");
  await page.getByRole("button", { name: "Reject" }).click();
  expect((await agent.wait(id)).text).toMatch(/^REJECTED[^]*Not on a Friday/);
});
