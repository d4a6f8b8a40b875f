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

/**
 * Sends the review from the box that has the focus.
 * @param {import("./support/panel.js").Panel} panel
 */
async function send(panel) {
  await panel.page.keyboard.press("Control+Enter");
  await expect(panel.at(".note-on-line.pending")).toHaveCount(0);
}

/** Fifteen files, each taller than the window. The last has `value` in it. */
const fifteen = (value) => Array.from({ length: 15 }, (_, file) => {
  const lines = Array.from({ length: 60 }, (_, line) => `+part ${file} line ${line}${file === 14 ? value : ""}\n`);
  return `diff --git a/part${file}.txt b/part${file}.txt\nnew file mode 100644\n--- /dev/null\n+++ b/part${file}.txt\n@@ -0,0 +1,60 @@\n${lines.join("")}`;
}).join("");

test("comments on lines and files wait for the ballot, reach the agent with it, and stand beside their lines for all", async ({ voter, agent, visit }) => {
  const id = await agent.propose(PROMPT, { patch: login("address") + OTHERS });
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  for (const person of [ada, ben]) await person.follow(person.card(id).getByRole("link", { name: /Review the patch 3 files/ }));
  await expect(line(ben, "lockOut: true").locator("mark")).toHaveText(["true"]);

  await typeAt(ben, "perMinute", "Count by account");
  await ben.button(id, "Add to review").click();
  await ben.frame.goto(ben.frame.url().split("#")[0]);
  await expect(ben.frame.getByLabel("Comment on line 14 of src/login.ts")).toHaveValue("Count by account");
  await typeAt(ben, "lockOut: false", "Why was this off?");
  await typeAt(ben, "startSession", "Never mind");
  await ben.at(".pending:focus-within").getByRole("button", { name: "Discard" }).click();
  await ben.at(".file").filter({ hasText: "renamed from" }).getByRole("button", { name: "Comment on this file" }).click();
  await ben.page.keyboard.type("Keep the old name too");
  await ben.at("#comment-on-line summary").click();
  await ben.at("#by-number [name=path]").fill(" ./package-lock.json");
  await ben.at("#by-number [name=line]").fill("4");
  await ben.at("#by-number textarea").fill("Pin it");
  await ben.frame.goto(ben.frame.url());
  await ben.frame.getByRole("link", { name: "Other words are not sent" }).click();
  await expect(ben.at("#by-number textarea")).toBeFocused();
  await ben.page.keyboard.press("Control+Enter");
  await expect(ben.at("#dock")).toContainText("4 pending comments");
  expect(await voter.sql("SELECT * FROM comment")).toEqual([]);

  // From the board, where the boxes are out of sight.
  await ben.open();
  await expect(ben.card(id)).toContainText("4 pending comments");
  const verdict = agent.wait(id);
  await ben.loseReply(/\/vote$/);
  await ben.button(id, "Reject").click();
  expect(await verdict).toMatchObject({ decision: "REJECTED", review_comments: [
    { path: "bin/unlock-account", comment: "Keep the old name too" },
    { path: "package-lock.json", line: 4, comment: "Pin it" },
    { voter: "Ben", path: "src/login.ts", line: 14, side: "new", comment: "Count by account" },
    { path: "src/login.ts", line: 14, side: "old", comment: "Why was this off?" },
  ] });
  await expect.poll(() => ben.frame.evaluate(() => localStorage.length)).toBe(0);
  await expect(line(ada, "perMinute").locator("+ .note-on-line")).toContainText("Count by account");
  await expect(line(ada, "lockOut: false").locator("+ .note-on-line")).toContainText("Why was this off?");

  const lockFile = ada.at("#patch .file").filter({ hasText: "A generated file" });
  await expect(lockFile.locator(".title")).toContainText("1 comment");
  await ada.frame.getByRole("link", { name: "package-lock.json:4" }).click();
  await expect(line(ada, "2.1.0").locator("+ .note-on-line")).toBeInViewport({ ratio: 1 });
  await ben.frame.goto(ada.frame.url());
  await expect(line(ben, "2.1.0").locator("+ .note-on-line")).toBeFocused();
});

test("a comment is edited and deleted beside its line", async ({ agent, visit }) => {
  const [id, ada] = [await agent.propose(PROMPT, { patch: login("address") }), await visit("ada")];
  await ada.follow(ada.card(id).locator(".to-patch"));
  await typeAt(ada, "perMinute", "Tpyo");
  await send(ada);
  const note = ada.at(".note-on-line");
  await note.getByText("Edit", { exact: true }).click();
  await note.getByLabel("Your comment").fill("A **typo**\n```diff\n--- a/x\n+++ b/x\n-a\n+b\n```");
  await note.getByRole("button", { name: "Save" }).click();
  await expect(ada.at(".text strong")).toHaveText(["typo", "typo"]);
  await expect(ada.at(".fold")).toHaveCount(1);
  await expect(note.getByLabel("Your comment")).toBeHidden();
  await note.getByText("Edit", { exact: true }).click();
  await note.getByRole("button", { name: "Delete" }).click();
  await expect(ada.at(".remark")).toHaveCount(0);
});

test("the second round shows the first's comments, and a line that it deletes takes one", async ({ agent, visit }) => {
  const [first, ada] = [await agent.propose(PROMPT, { patch: login("address") + fifteen("") }), await visit("ada")];
  await ada.follow(ada.card(first).locator(".to-patch"));
  await typeAt(ada, "part 0 line 0", "Not mended");
  await ada.vote(first, "Reject");
  const deleting = login("address").replace("+12,7", "+12,6").replace("     startSession", "-    startSession");
  const second = await agent.propose(PROMPT, { patch: deleting + fifteen(""), revises: first });
  await ada.follow(ada.at("#revised a"));
  await expect(line(ada, "part 0 line 0").locator("+ .note-on-line")).toContainText("commented on #1");
  await expect(ada.at("#revision :is(del, ins)")).toHaveText(["-    startSession,"]);
  await ada.at("#revision .removed > i:not(:empty)").click();
  await ada.page.keyboard.type("Why?");
  await send(ada);
  expect((await agent.wait(second)).review_comments.at(-1)).toMatchObject({ side: "old", line: 15, quote: "    startSession," });
});

test("a reader deep in the patch is told of a revision, and what they still send reaches the agent", async ({ agent, visit }) => {
  const [first, ada] = [await agent.propose(PROMPT, { patch: fifteen("") }), await visit("ada")];
  await ada.follow(ada.card(first).locator(".to-patch"));
  await typeAt(ada, "part 7 line 30", "Still wrong");
  const top = async () => (await line(ada, "part 7 line 30").boundingBox()).y;
  const before = await top();
  const second = await agent.propose(PROMPT, { patch: fifteen("!"), revises: first });
  await expect(ada.at("#revised")).toBeInViewport({ ratio: 1 });
  expect(await top()).toBeCloseTo(before, 0);
  await expect(ada.button(first, "Approve")).toBeDisabled();

  await ada.follow(ada.at("#revised a"));
  await expect(ada.at("#revision .title bdi")).toHaveText(["part14.txt"]);
  await ada.follow(ada.frame.getByRole("link", { name: `Unsent words on #${first}` }));
  const waiting = agent.wait(second);
  await ada.button(first, "Comment").click();
  expect((await waiting).review_comments).toMatchObject([{ on_proposal: first, path: "part7.txt", line: 31, comment: "Still wrong" }]);
});

for (const width of [400, 1280]) {
  test(`at ${width} px, fifteen files are worked through with the list and the vote at hand`, async ({ agent, visit }) => {
    const [first, ada] = [await agent.propose(PROMPT, { patch: fifteen("") + OTHERS }), await visit("ada", { viewport: { width, height: 720 } })];
    const file = (number) => ada.at(`[id="patch-part${number}.txt"]`);
    await ada.follow(ada.card(first).locator(".to-patch"));
    await line(ada, "part 3 line 50").scrollIntoViewIfNeeded();
    await file(3).getByLabel("Viewed").check();
    await expect(file(3).locator(".title")).toBeInViewport({ ratio: 1 });
    await expect(line(ada, "part 4 line 0")).toBeInViewport({ ratio: 1 });

    if (width < 900) await ada.frame.getByRole("button", { name: "17 files" }).click();
    const entry = ada.at("#files-of-patch").getByRole("link", { name: "part14.txt" });
    await expect(entry).toBeInViewport();
    await entry.click();
    await expect(line(ada, "part 14 line 0")).toBeInViewport({ ratio: 1 });
    await file(14).getByLabel("Viewed").check();
    await expect(ada.at("#patch .viewed-count")).toHaveText("2 viewed");
    await expect(ada.button(first, "Reject")).toBeInViewport({ ratio: 1 });
    await ada.vote(first, "Reject");

    await agent.propose(PROMPT, { patch: fifteen("!") + OTHERS, revises: first });
    await ada.follow(ada.at("#revised a"));
    await expect(file(3).getByLabel("Viewed")).toBeChecked();
    await expect(file(14).getByLabel("Viewed")).not.toBeChecked();
    await expect(line(ada, "part 3 line 50")).toBeHidden();
    await ada.at("#patch").getByRole("button", { name: "Unfold all" }).click();
    for (const text of ["part 3 line 50", "2.1.0"]) await expect(line(ada, text)).toBeVisible();
  });
}

test("a folded file unfolds in place, and an update leaves it so", async ({ agent, visit }) => {
  const id = await agent.propose(PROMPT, { patch: OTHERS });
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.follow(ada.card(id).locator(".to-patch"));
  await ada.frame.getByRole("link", { name: "Show 4 lines" }).click();
  await typeAt(ada, "2.1.0", "Is it kept up?");
  await ben.vote(id, "Approve");
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
  await send(ada);
  await expect(line(ada, "2.1.0").locator("+ .note-on-line")).toContainText("Is it kept up?");

  await agent.call("record_change", { proposal_id: id, summary: "Done", patch: OTHERS.replace("2.1.0", "3.0.0") });
  await ada.at("#departure").getByRole("link", { name: /^Show \d+ lines/ }).click();
  await expect(ada.at("#departure ins")).toContainText("3.0.0");
});

test("a question is no vote, and a draft that the verdict overtook can still be sent", async ({ voter, agent, visit }) => {
  const id = await agent.propose("Drop the cache");
  const [ada, ben] = [await visit("ada"), await visit("ben")];
  await ada.comment(id).fill("Which cache?");
  await ada.button(id, "Comment").click();
  await expect(ben.card(id).locator(".timeline")).toContainText("Which cache?");
  await expect(ada.comment(id)).toHaveValue("");
  expect(await voter.sql("SELECT * FROM vote")).toEqual([]);

  await ada.comment(id).fill("Warm it afterwards");
  await ben.vote(id, "Approve");
  await ada.open();
  await expect(ada.card(id).locator(".state")).toHaveText("approved");
  await ada.button(id, "Comment").press("Enter");
  await expect(ada.card(id).locator(".timeline")).toContainText("Warm it afterwards");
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
  await ben.follow(ben.frame.getByRole("button", { name: "Add comment" }));
  await expect(ben.at(".timeline")).toContainText("package-lock.json:4");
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
    await expect(ada.at(".timeline")).toContainText("A whole office");
    await expect(ada.at("#revision mark")).toHaveText(["address", "account"]);
    await expect(ada.at("#revision .removed + .note-on-line")).toContainText("A whole office");
    await ada.at("#revision .added > i:not(:empty)").last().click();
    await ada.page.keyboard.type("For how long?");
    await expect(ada.frame.getByLabel("Comment on line 14 of src/login.ts")).toHaveValue("For how long?");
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
