import { expect, test } from "./support/fixtures.js";

test("a card that my vote ends does not show my earlier one", async ({ voter, agent, visit }, info) => {
  await voter.cli("rules --required-rejections 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.vote(id, "Reject");
  await expect(ada.card(id).getByText("You rejected")).toBeVisible();
  await ada.vote(id, "Approve");
  await expect(ada.card(id)).toContainText("Your vote to approve counted.");
  await expect(ada.card(id).getByText("You rejected")).toBeHidden();
  await expect(ada.card(id).locator('[aria-pressed="true"]')).toHaveText("Approve");
  await expect(ada.card(id).locator(".tally")).toHaveText("1 approval");
  await ada.page.screenshot({ path: info.outputPath("ended.png") });
});

test("a correction made while a vote is on its way is sent after it", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  const release = await ada.holdPosts(/\/vote$/);
  await ada.button(id, "Approve").click();
  await ada.button(id, "Reject").click();
  release();
  expect((await agent.wait(id)).text).toMatch(/^REJECTED/);
});

test("a vote that never arrived stops reading as failed once it shows", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const id = await agent.propose("Fix typo");
  const [ada, otherTab] = [await visit("ada"), await visit("ada")];
  ada.expectsRefusals = true;
  await ada.page.route(/\/vote$/, (route) => route.abort());
  await ada.button(id, "Approve").click();
  await expect(ada.card(id)).toContainText("Your vote failed");
  await otherTab.vote(id, "Approve");
  await expect(ada.card(id)).toContainText("You approved");
  await expect(ada.card(id)).not.toContainText("Your vote failed");
});

test("a comment typed after voting says that it is not sent, and outlives a retraction", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.vote(id, "Approve");
  await expect(ada.card(id)).toContainText("You approved");
  await ada.comment(id).fill("But keep the API");
  await expect(ada.card(id)).toContainText("Not sent yet");
  await ada.vote(id, "Retract");
  await expect(ada.card(id)).toContainText("0 of 2 approvals");
  await ada.vote(id, "Approve");
  await expect(ada.card(id).locator(".timeline")).toContainText("But keep the API");
});

test("on its own page, a decided proposal keeps my text and takes no vote", async ({ agent, visit }) => {
  const id = await agent.propose("Fix typo");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.follow(ada.card(id).locator(".number"));
  await ada.comment(id).fill("Wait");
  await ben.vote(id, "Reject");
  await expect(ada.button(id, "Approve")).toBeDisabled();
  await expect(ada.comment(id)).toHaveValue("Wait");
  await expect(ada.card(id).locator(".state")).toHaveText("rejected");
  await expect(ada.at("#dock")).toContainText("Not sent yet");
});

test("a deciding vote whose reply is lost reads as counted", async ({ agent, visit }) => {
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.loseReply(/\/vote$/);
  await ada.comment(id).fill("Go");
  await ada.button(id, "Approve").click();
  await expect(ada.at(`#vote-${id} .outcome`)).toHaveText("Your vote to approve counted.");
  expect((await agent.wait(id)).text).toMatch(/^APPROVED[^]*Go/);
});

test("so do a new reason and a retraction, but not a reason that never arrived", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  const outcome = ada.at(`#vote-${id} .outcome`);
  await ada.vote(id, "Approve", "First");
  await ada.loseReply(/\/vote$/);
  await ada.comment(id).fill("Second");
  await ada.button(id, "Approve").click();
  await expect(ada.card(id).locator(".timeline")).toContainText("Second");
  await expect(outcome).toHaveText("Your vote to approve counted.");

  await ada.page.route(/\/vote$/, (route) => route.abort(), { times: 1 });
  await ada.comment(id).fill("Third");
  await ada.button(id, "Approve").click();
  await expect(outcome).toContainText("Your vote failed. Voter has not stored it.");

  await ada.loseReply(/\/vote$/);
  await ada.button(id, "Retract").click();
  await expect(outcome).toHaveText("Your vote is retracted.");
});

test("with the server frozen, a click shows at once and the page stops saying Live", async ({ voter, agent, visit }) => {
  await voter.stop();
  await voter.start("serve");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  ada.expectsRefusals = true;
  const outcome = ada.at(`#vote-${id} .outcome`);
  voter.process.kill("SIGSTOP");
  try {
    await ada.button(id, "Approve").click();
    await expect(outcome).toHaveText("Sending…");
    await expect(ada.at("#link")).toContainText("not answering");
    await expect(outcome).toContainText("Not confirmed yet");
    await ada.frame.getByRole("link", { name: "History", exact: true }).click({ trial: true });
  } finally {
    voter.process.kill("SIGCONT");
  }
  await expect(outcome).toHaveText("Your vote to approve counted.");
  await expect(ada.at("#link")).toHaveText("Live");
});

test("a failed vote stays on an ended card until it is dismissed", async ({ agent, visit }) => {
  const id = await agent.propose("Fix typo");
  const [ada, ben] = [await visit("ada", { prepare: (page) => page.clock.install() }), await visit("ben")];
  await ada.stopUpdates();
  await ben.vote(id, "Reject");
  await ada.vote(id, "Approve");
  await ada.page.unrouteAll();
  await expect(ada.card(id).locator(".state")).toHaveText("rejected");
  await ada.at("#rules-title").click();
  await ada.page.clock.runFor(10_000);
  await expect(ada.card(id)).toContainText("Your vote failed. Proposal #1 was rejected.");
  await ada.button(id, "Dismiss").click();
  await expect(ada.card(id)).toHaveCount(0);
});

test("a refused withdrawal says why, though its form is gone, and its reason is kept", async ({ agent, visit }) => {
  const id = await agent.propose("Fix typo");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.follow(ada.card(id).locator(".number"));
  await ada.at(".withdraw summary").click();
  await ada.frame.getByPlaceholder("Reason (optional)").fill("Not needed");
  await ada.frame.goto(ada.frame.url());
  await ada.stopUpdates();
  await ben.vote(id, "Reject");
  await ada.button(id, "Withdraw").click();
  await ada.page.unrouteAll();
  await expect(ada.at("#alert")).toContainText("#1 was not withdrawn. Proposal #1 was rejected.");
  await expect(ada.at(".stray textarea")).toHaveValue("Not needed");
  await ada.expectAccessible();
});

test("while WithVibe's API is away a vote is refused outright, and the page recovers with it", async ({ host, voter, agent, visit }) => {
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  ada.expectsRefusals = true;
  host.isApiDown = true;
  // It forgets who is a member.
  await voter.stop();
  await voter.start();
  await ada.vote(id, "Approve", "Go");
  await expect(ada.at(".vote .outcome")).toHaveText(/^Your vote failed. Voter cannot ask WithVibe/);
  await expect(ada.at("#link")).toContainText("cannot ask WithVibe");
  host.isApiDown = false;
  await expect(ada.at("#link")).toHaveText("Live");
  await ada.vote(id, "Approve");
  expect((await agent.wait(id)).text).toMatch(/^APPROVED[^]*Go/);
});

test("a draft outlives a reload and follows to the proposal's page, until it is sent", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.comment(id).fill("Half a thought");
  await ada.open();
  await expect(ada.comment(id)).toHaveValue("Half a thought");
  await ada.follow(ada.card(id).locator(".number"));
  await expect(ada.comment(id)).toHaveValue("Half a thought");
  await ada.vote(id, "Approve");
  await expect(ada.card(id).locator(".timeline")).toContainText("Half a thought");
  expect(await ada.frame.evaluate(() => localStorage.length)).toBe(0);
});
