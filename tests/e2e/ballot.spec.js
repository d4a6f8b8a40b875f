import { expect, test } from "./support/fixtures.js";

test("a card that my vote ends does not show my earlier one", async ({ voter, agent, visit }, info) => {
  await voter.cli("rules --required-rejections 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  await ada.vote(id, "Reject");
  await expect(ada.card(id).getByText("You rejected")).toBeVisible();
  await ada.vote(id, "Approve");
  await expect(ada.card(id)).toContainText("Your vote to approve counted.");
  await expect(ada.card(id).getByText("You rejected")).toBeHidden();
  await expect(ada.card(id).locator('[aria-pressed="true"]')).toHaveCount(0);
  await ada.page.screenshot({ path: info.outputPath("ended.png") });
});

test("a correction made while a vote is on its way is sent after it", async ({ voter, agent, visit }) => {
  await voter.cli("rules --required-approvals 2");
  const [id, ada] = [await agent.propose("Fix typo"), await visit("ada")];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await ada.page.route(/\/vote$/, (route) => released.then(() => route.continue()));
  await ada.button(id, "Approve").click();
  await ada.button(id, "Reject").click();
  release();
  expect((await agent.wait(id)).text).toMatch(/^REJECTED/);
});

test("a vote whose answer was lost stops reading as failed once it shows", async ({ voter, agent, visit }) => {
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
  await expect(ada.card(id).locator(".ballots")).toContainText("But keep the API");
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
});
