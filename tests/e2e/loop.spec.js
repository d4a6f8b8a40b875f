import { expect, test } from "./support/fixtures.js";

test("an agent proposes, two browsers vote, and the change is recorded", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await expect(ada.at("#nothing-open")).toContainText("Ask the agent for a change");
  await ada.expectAccessible();
  expect(agent.client.getInstructions()).toContain("voter_await_decision");

  const id = await agent.propose("Add a dark theme", { details: "@@ -1 +1 @@\n-light\n+dark", paths: ["src/theme/**"] });
  const verdict = agent.wait(id);
  await expect(ben.card(id)).toContainText("from Ada");
  await expect(ben.card(id).locator(".paths")).toContainText("src/theme/**");
  await ben.card(id).getByText("Details").click();
  await expect(ben.card(id).locator("ins")).toHaveText("+dark");
  await expect(ben.card(id).locator("del")).toHaveText("-light");
  await expect(ben.card(id).locator(".outlook")).toContainText("expires");

  await ada.vote(id, "Approve", "Keep the contrast high");
  await expect(ada.button(id, "Approve")).toHaveAttribute("aria-pressed", "true");
  await expect(ben.button(id, "Approve")).toHaveAttribute("aria-pressed", "false");
  await expect(ben.card(id)).toContainText("1 of 2 approvals");
  await expect(ben.card(id).locator(".timeline")).toHaveText(/Ada approved.*Keep the contrast high/);
  await expect(ben.card(id).locator(".outlook")).toContainText("passes");
  await ben.vote(id, "Approve");
  expect((await verdict).text).toMatch(/^APPROVED[^]*Keep the contrast high/);
  await expect(ada.at("#approved")).toContainText("Add a dark theme");

  const record = { proposal_id: id, summary: "Added the theme", commit_sha: "abc1234", preview_url: "https://example.com/p" };
  expect((await agent.call("record_change", record)).isError).toBeFalsy();
  await expect(ada.at("#decided .badge")).toHaveText("applied");
  await ada.follow(ada.frame.getByRole("link", { name: "History", exact: true }));
  await ada.follow(ada.frame.getByRole("link", { name: "Add a dark theme" }));
  await expect(ada.at("#record")).toHaveText(/Verdict.*approved.*abc1234/s);
  await expect(ada.at(".timeline .recorded")).toContainText("Added the theme");
  await expect(ada.at("#record a")).toHaveAttribute("href", "https://example.com/p");
  expect((await agent.wait(id)).text).toMatch(/^APPLIED/);
});

test("a rejection leads to a revision, which fails", async ({ agent, visit }) => {
  const first = await agent.propose("Drop the cache");
  const ben = await visit("ben");
  await ben.vote(first, "Reject", "Only the stale part");
  expect((await agent.wait(first)).text).toMatch(/^REJECTED[^]*Only the stale part/);

  const second = await agent.propose("Drop stale cache entries", { revises: first });
  await expect(ben.card(second)).toContainText(`revises #${first}`);
  await ben.vote(second, "Approve");
  expect((await agent.call("check_edit", { path: "cache.rs" })).text).toBe("{}");
  await agent.call("report_failure", { proposal_id: second, reason: "The cache is read-only" });
  expect((await agent.call("status")).text).toContain("Drop stale cache entries");

  await ben.follow(ben.at(`#entry-${first} a`));
  await ben.follow(ben.at("#rounds a").last());
  await expect(ben.at(".timeline")).toContainText("The cache is read-only");
});

test("a voter abstains and retracts, and only the proposer withdraws", async ({ agent, visit }) => {
  const [id, other] = [await agent.propose("Rename the API"), await agent.propose("Rename the CLI")];
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ben.vote(id, "Abstain");
  await expect(ada.card(id).locator(".timeline")).toHaveText("Ben abstained");
  await ben.vote(id, "Retract");
  await expect(ada.card(id).locator(".timeline")).toHaveCount(0);

  await expect(ben.at(`#withdraw-${id}`)).toHaveCount(0);
  await ada.at(`#withdraw-${id} summary`).click();
  await ada.card(id).getByPlaceholder("Reason (optional)").fill("Not now");
  await ada.press(id, "Withdraw");
  expect((await agent.wait(id)).text).toMatch(/^WITHDRAWN[^]*Not now/);
  await agent.call("withdraw_proposal", { proposal_id: other });
  await expect(ben.at("#decided .badge")).toHaveText(["withdrawn", "withdrawn"]);
});

test("the history is searched, filtered and paged", async ({ voter, agent, visit }) => {
  await voter.addHistory(120);
  const id = await agent.propose("Cut prices by 50%");
  const ben = await visit("ben");
  await ben.vote(id, "Reject");
  await ben.follow(ben.frame.getByRole("link", { name: "History", exact: true }));

  const seen = [];
  for (;;) {
    seen.push(...(await ben.at(".entries .number").allTextContents()));
    if (!(await ben.at("[rel=next]").count())) break;
    await ben.follow(ben.at("[rel=next]"));
  }
  await expect(ben.at("#found")).toHaveText("101 to 121 of 121 proposals");
  await ben.follow(ben.at("[rel=prev]"));
  await expect(ben.at("#found")).toHaveText("76 to 100 of 121 proposals");
  expect(seen).toEqual(Array.from({ length: 121 }, (_, index) => `#${121 - index}`));

  const search = async (words, status) => {
    await ben.frame.getByRole("searchbox").fill(words);
    await ben.frame.getByLabel("Status").selectOption(status);
    await ben.follow(ben.frame.getByRole("button", { name: "Search" }));
  };
  await search(" 50% ", "");
  await expect(ben.at(".entries .number")).toHaveText([`#${id}`]);
  await search("", "rejected");
  await expect(ben.at(".entries .number")).toHaveText([`#${id}`]);
  await search("prices", "applied");
  await expect(ben.at(".empty")).toContainText("No proposal matches");
});
