import { expect, test } from "./support/fixtures.js";
import { listen, MOUNT } from "./support/host.js";

test("one member in two browsers is one voter", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const id = await agent.propose("Ship it");
  const [laptop, phone] = [await visit("chen"), await visit("chen")];
  await laptop.vote(id, "Approve");
  await expect(phone.button(id, "Approve")).toHaveAttribute("aria-pressed", "true");
  await phone.vote(id, "Approve");
  await expect(phone.card(id).locator(".ballot .deed")).toHaveText(["陈静 approved"]);
  await expect(phone.card(id)).toContainText("1 of 2 approvals");
});

test("two people with one name are told apart", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 4");
  const id = await agent.propose("Ship it");
  const people = [await visit("ben"), await visit("ben2"), await visit("ada")];
  for (const person of people) await person.vote(id, "Approve");
  await expect(people[2].card(id).locator(".ballot .deed")).toHaveText(["Ben (ben) approved", "Ben (ben2) approved", "Ada approved"]);
});

test("an account outside the workspace sees nothing, and is told why", async ({ agent, host, context, page }) => {
  await agent.propose("Ship it");
  await context.addCookies([{ name: "withvibe_session", value: "outsider", url: host.origin }]);
  await page.goto(host.origin);
  const panel = page.frameLocator("iframe");
  await expect(panel.getByRole("alert")).toContainText("not a member of this workspace");
  await expect(panel.locator("body")).not.toContainText("Ship it");
});

for (const policy of ["strict-origin", "no-referrer"]) {
  test(`a form on a sibling port cannot vote with a member's cookie (${policy})`, async ({ host, voter, agent, visit }) => {
    const id = await agent.propose("Ship it");
    const ben = await visit("ben");
    const app = await listen((_, response) => response.writeHead(200, { "content-type": "text/html", "referrer-policy": policy }).end(
      `<form method="post" action="${host.origin}${MOUNT}/ui/proposal/${id}/vote"><button name="vote" value="approve">Play</button></form>`,
    ));
    const tab = await ben.page.context().newPage();
    await tab.goto(`http://withvibe.test:${app.port}`);
    const [response] = await Promise.all([tab.waitForResponse(/\/vote$/), tab.getByText("Play").click()]);
    app.close();
    expect(await response.request().headerValue("cookie")).toBe("withvibe_session=ben");
    expect(response.status()).toBe(403);
    expect(await voter.sql("SELECT * FROM vote")).toEqual([]);

    await ben.vote(id, "Reject");
    expect((await agent.wait(id)).decision).toBe("REJECTED");
  });
}

test.describe("on an open board", () => {
  test.use({ identity: "open" });

  test("two browsers are two guests, each with one ballot and a name of its choice", async ({ voter, agent, visit }) => {
    await voter.cli("rules --required-approvals 2 --vote-window-seconds 3600");
    const id = await agent.propose("Ship it");
    const [one, two] = [await visit(), await visit()];
    await expect(one.at("#voter")).toContainText("unverified");
    await expect(one.at("#long-window")).toHaveCount(0);
    await one.vote(id, "Approve");
    await one.open();
    await one.vote(id, "Approve");
    await one.frame.getByRole("button", { name: "Set your name" }).click();
    await one.frame.getByLabel("Your name").fill(" Dana ");
    await one.page.keyboard.press("Enter");
    await expect(two.card(id).locator(".ballot .deed")).toHaveText(["Dana approved"]);
    await one.expectAccessible();
    await two.vote(id, "Approve");
    expect((await agent.wait(id)).decision).toBe("APPROVED");
  });
});
