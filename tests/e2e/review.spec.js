import { expect, test } from "./support/fixtures.js";

/** @param {string} limit */
const login = (limit) => `diff --git a/src/login.ts b/src/login.ts
--- a/src/login.ts
+++ b/src/login.ts
@@ -12,6 +12,7 @@ export function routes(router: Router) {
   // A wrong password takes as long as a right one.
   router.post("/login",
-    checkPassword({ lockOut: false }),
+    limit({ perMinute: 5, by: "${limit}" }),
+    checkPassword({ lockOut: true }),
     startSession,
   );
 }
`;

const OTHERS = `diff --git a/bin/unlock b/bin/unlock-account
old mode 100644
new mode 100755
similarity index 100%
rename from bin/unlock
rename to bin/unlock-account
diff --git a/package-lock.json b/package-lock.json
--- a/package-lock.json
+++ b/package-lock.json
@@ -3,2 +3,3 @@
   "packages": {
+    "node_modules/limit": { "version": "2.1.0" },
     "node_modules/router": { "version": "4.0.2" },
`;

const PROMPT = "Limit sign-in attempts to five a minute";
const PLAN = "- Count attempts **by account**, as Ben asked\n- `bin/unlock-account` lifts a lock\n\n| tries | then |\n|-|-|\n| 5 | wait a minute |";

/**
 * @param {import("./support/panel.js").Panel} panel
 * @param {string} text
 */
const line = (panel, text) => panel.at("#patch .line").filter({ hasText: text });

/**
 * @param {import("./support/panel.js").Panel} panel
 * @param {string} text Of the line.
 * @param {string} comment
 */
async function typeAt(panel, text, comment) {
  await line(panel, text).locator("i:visible:not(:empty)").first().click();
  await panel.page.keyboard.type(comment);
}

/** @param {import("./support/panel.js").Panel} panel */
async function send(panel) {
  await panel.at("#patch").getByRole("button", { name: "Comment", exact: true }).click();
  await expect(panel.at("#patch form")).toHaveCount(0);
}

test("comments on a line and on a file reach the agent, and stand beside their lines for all", async ({ agent, visit }) => {
  const id = await agent.propose(PROMPT, { patch: login("address") + OTHERS });
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  for (const person of [ada, ben]) await person.follow(person.card(id).getByRole("link", { name: /Review the patch 3 files/ }));
  await expect(line(ben, "lockOut: true").locator("mark")).toHaveText(["true"]);

  await typeAt(ben, "perMinute", "Count by account");
  await ben.frame.goto(ben.frame.url().split("#")[0]);
  await expect(ben.frame.getByLabel("Comment on line 14 of src/login.ts")).toHaveValue("Count by account");
  await ben.loseReply(/\/comment$/);
  await send(ben);
  await typeAt(ben, "lockOut: false", "Why was this off?");
  await send(ben);
  await ben.at(".file").filter({ hasText: "renamed from" }).getByRole("button", { name: "Comment on this file" }).click();
  await ben.page.keyboard.type("Keep the old name too");
  await send(ben);

  await expect(line(ada, "perMinute").locator("+ .comment")).toContainText("Count by account");
  await expect(line(ada, "lockOut: false").locator("+ .comment")).toContainText("Why was this off?");
  await expect(ada.at("#patch .comment .text")).toHaveCount(3);
  await ada.vote(id, "Reject");
  expect((await agent.wait(id)).review_comments).toMatchObject([
    { voter: "Ben", path: "src/login.ts", line: 14, side: "new", comment: "Count by account" },
    { path: "src/login.ts", line: 14, side: "old", comment: "Why was this off?" },
    { path: "bin/unlock-account", comment: "Keep the old name too" },
  ]);
});

test("a folded file unfolds in place, and an update leaves it so", async ({ agent, visit }) => {
  const id = await agent.propose(PROMPT, { patch: OTHERS });
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.follow(ada.card(id).locator(".to-patch"));
  await ada.frame.getByRole("link", { name: "Show 4 lines" }).click();
  await typeAt(ada, "2.1.0", "Is it kept up?");
  await ben.vote(id, "Approve");
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
  await send(ada);
  await expect(line(ada, "2.1.0").locator("+ .comment")).toContainText("Is it kept up?");

  await agent.call("record_change", { proposal_id: id, summary: "Done", patch: OTHERS.replace("2.1.0", "3.0.0") });
  await ada.at("#departure").getByRole("link", { name: /^Show \d+ lines/ }).click();
  await expect(ada.at("#departure ins")).toContainText("3.0.0");
});

test("a question is no vote, and a draft that the verdict overtook can still be sent", async ({ voter, agent, visit }) => {
  const id = await agent.propose("Drop the cache");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.comment(id).fill("Which cache?");
  await ada.button(id, "Ask without voting").click();
  await expect(ben.card(id).locator(".comments")).toContainText("Which cache?");
  await expect(ada.comment(id)).toHaveValue("");
  expect(await voter.sql("SELECT * FROM vote")).toEqual([]);

  await ada.comment(id).fill("Warm it afterwards");
  await ben.vote(id, "Approve");
  await ada.open();
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
  await ada.button(id, "Send as a comment").press("Enter");
  await expect(ada.card(id).locator(".comments")).toContainText("Warm it afterwards");
  expect((await agent.wait(id)).text).toMatch(/^APPROVED[^]*Which cache\?[^]*Warm it afterwards/);
});

test("with scripts off, a file unfolds and a line takes a comment", async ({ agent, visit }) => {
  const id = await agent.propose(PROMPT, { patch: OTHERS });
  const ben = await visit("ben", { javaScriptEnabled: false });
  await ben.follow(ben.card(id).locator(".to-patch"));
  await ben.at("#comment-on-line summary").click();
  await ben.at("#comment-on-line [name=path]").fill("package-lock.json");
  await ben.at("#comment-on-line [name=line]").fill("4");
  await ben.at("#comment-on-line textarea").fill("Pin it");
  await ben.follow(ben.frame.getByRole("button", { name: "Send comment" }));
  await expect(ben.at(".comments")).toContainText("package-lock.json:4");
  await ben.follow(ben.frame.getByRole("link", { name: "Show 4 lines" }));
  await expect(ben.at("ins")).toContainText("2.1.0");
});

for (const width of [320, 400, 1100]) {
  test(`a review at ${width} px is accessible and fits, light and dark`, async ({ voter, agent, visit }, info) => {
    test.slow();
    await voter.cli("rules --required-approvals 2");
    const first = await agent.propose(PROMPT, { patch: login("address") + OTHERS });
    const [ben, ada] = [await visit("ben"), await visit("ada", { viewport: { width, height: 1000 } })];
    const inspect = (name) => ada.inspect(info.outputPath(`${name}-${width}`));
    await ben.follow(ben.card(first).locator(".to-patch"));
    await typeAt(ben, "perMinute", "A whole office shares one address. Count by account.");
    await send(ben);
    await ada.follow(ada.card(first).locator(".number"));
    await inspect("review");

    await ben.vote(first, "Reject", "See my comment on the limit.");
    const second = await agent.propose(PROMPT, { patch: login("account") + OTHERS, details: PLAN, revises: first });
    await ada.page.setViewportSize({ width, height: 2200 });
    await ada.open();
    await ada.follow(ada.card(second).getByRole("link", { name: "what changed" }));
    await expect(ada.at("#objections")).toContainText("A whole office");
    await expect(ada.at("#revision mark")).toHaveText(["address", "account"]);
    await typeAt(ada, "lockOut: true", "For how long?");
    await inspect("revision");
  });
}

test("a proposal's page shows its receipt as soon as it is approved, and says when that is void", async ({ agent, visit }) => {
  const id = await agent.propose(PROMPT, { paths: ["/src/"], repository: "shop" });
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.follow(ada.card(id).locator(".number"));
  await expect(ada.at("#receipt")).toHaveCount(0);
  await ben.vote(id, "Approve");
  await expect(ada.at("#receipt pre")).toContainText('approved-by: "Ben (ben)"');
  const { files } = await agent.call("get_receipt", { proposal_id: id });
  expect(await ada.at("#receipt pre").textContent()).toBe(files[0].content);
  await ada.expectAccessible();

  await agent.call("withdraw_proposal", { proposal_id: id });
  await expect(ada.at("#receipt")).toContainText("was withdrawn, so it has no receipt");
});
