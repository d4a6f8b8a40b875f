//! The first link, invitations, and what every kind of link has in common.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn two_links_make_two_voters() {
    let board = Board::for_members().await;
    board.set_rules("--required-approvals 2").await;
    assert_eq!(board.stranger().get(&board.first_link().await).await.ok().all("input[name=name]").len(), 1);
    let (ada, invitation) = board.founded_by("+Ada++L%0D%0A").await;
    let (bo, cy) = (board.join(&invitation, "Bo").await, board.join(&invitation, "Cy").await);
    assert_eq!(cy.get("/ui/team").await.all("#members bdi"), ["Ada L", "Bo", "Cy"]);
    assert_eq!(board.cli("member list").await.matches("admin").count(), 1);

    let agent = board.bearer(&Invitation::printed(&board.cli("member token bo").await).token);
    let id = agent.propose("Rename").await;
    for voter in [&ada, &ada, &bo] {
        voter.vote(id, "approve").await.ok();
    }
    assert_eq!(agent.wait(id).await.is("APPROVED").data["tally"]["approvals"], 2);
}

#[tokio::test]
async fn all_first_links_make_one_admin_between_them() {
    let board = Board::for_members().await;
    let other = Board::on(board.database.clone(), &[MEMBERS]).await;
    let printed = Invitation::printed(&board.cli("member invite").await).link;
    let links = [board.first_link().await, other.first_link().await, printed];
    let stranger = board.stranger();
    let join = async |n: usize| stranger.post(&links[n % 3], &format!("name=person-{n}")).await;
    let mut replies = join_all((0..6).map(join)).await;
    replies.sort_by_key(|reply| reply.status);
    other.stranger().with("cookie", &replies[0].session()).get("/ui").await.ok();
    replies[1..].iter().for_each(|reply| reply.refused(410, "first member"));
    assert_eq!(board.database.count("member").await, 1);
}

#[tokio::test]
async fn a_name_is_nobody_elses_past_or_present() {
    let board = Board::for_members().await;
    board.founded_by("Éva").await;
    board.invite("Gone").await;
    board.cli("member remove gone").await;
    let invitation = Invitation::printed(&board.cli("member invite").await).link;
    for (name, status, cause) in [
        ("E\u{301}VA", 409, "is taken"),
        (" éva ", 409, "is taken"),
        ("GONE", 409, "is taken"),
        ("Ai", 422, "the feed uses"),
        ("admin", 422, "the feed uses"),
        ("TEAM", 422, "the feed uses"),
        ("system", 422, "the feed uses"),
        ("Év\u{200B}a", 422, "name"),
        ("Éva\u{200D}", 409, "is taken"),
        ("Go\u{AD}ne\u{2800}", 409, "is taken"),
        ("team\u{FE0F}", 422, "the feed uses"),
        ("\u{2800}", 422, "invisible"),
        (" ", 422, "blank"),
        (&"a".repeat(81), 422, "limit is 80"),
    ] {
        board.stranger().post_json(&invitation, &json!({ "name": name })).await.refused(status, cause);
    }
    assert_eq!(board.database.count("member").await, 2);
}

#[tokio::test]
async fn an_invitation_ends_after_an_hour_and_with_any_removal() {
    let board = Board::for_members().await;
    let (ada, invitation) = board.founded_by("ada").await;
    let age = async |age| {
        board.database.execute(&format!("UPDATE credential SET created_at = now() - interval '{age}'")).await;
    };
    age("59 min").await;
    board.join(&invitation, "bo").await;
    age("60 min").await;
    board.stranger().post(&invitation, "name=cy").await.refused(410, "has expired");

    let invitation = Invitation::printed(&board.cli("member invite").await).link;
    assert_eq!(ada.post("/ui/team/remove", "member=bo").await.status, 303);
    board.stranger().post(&invitation, "name=bo2").await.refused(410, "Ask whoever sent it");
}

#[tokio::test]
async fn a_form_that_is_sent_twice_signs_in_both_times_with_every_kind_of_link() {
    let board = Board::for_members().await;
    let twice = async |link: &str, name: &str| {
        let stranger = board.stranger();
        let nonce = stranger.get(link).await.attributes("[name=nonce]", "value").remove(0);
        let form = format!("nonce={nonce}&name={name}");
        let (first, second) = tokio::join!(stranger.post(link, &form), stranger.post(link, &form));
        assert_eq!(first.session(), second.session());
        let browser = board.stranger().with("cookie", &second.session());
        assert_eq!(browser.post(link, &form).await.session(), first.session());
        assert_eq!(browser.get("/ui").await.shown("#me bdi"), name);
    };
    twice(&board.first_link().await, "ada").await;
    twice(&Invitation::printed(&board.cli("member invite").await).link, "bo").await;
    twice(&board.invite("cy").await.link, "cy").await;
    assert_eq!(board.database.count("credential WHERE kind = 'session'").await, 3);
}

#[tokio::test]
async fn a_member_who_opens_a_link_keeps_their_session_unless_they_insist() {
    let board = Board::for_members().await;
    let (ada, invitation) = board.founded_by("ada").await;
    let own = Invitation::printed(&board.cli("member invite ada").await).link;
    board.stranger().post(&own, "").await.session();
    for spent in [board.first_link().await, own] {
        let reply = ada.get(&spent).await;
        assert!(reply.status == 303 && reply.header("location").ends_with("ui"), "{reply:?}");
    }

    let bos = board.invite("bo").await.link;
    for link in [&invitation, &bos] {
        assert_has(&ada.get(link).await.ok().shown("#sign-in"), "signs you out");
        ada.post(link, "name=cy").await.refused(409, "would sign ada out");
    }
    assert_eq!(ada.post(&invitation, "name=ADA&switch=yes").await.status, 303);
    let from_sibling_port = ada.clone().with("host", "team.test").with("origin", "http://team.test:3000");
    from_sibling_port.post(&bos, "switch=yes").await.refused(403, "another origin");
    ada.get("/ui").await.ok();
    let bo = board.stranger().with("cookie", &ada.post(&bos, "switch=yes").await.session());
    assert_eq!(bo.get("/ui").await.shown("#me bdi"), "bo");
}

#[tokio::test]
async fn whoever_is_locked_out_is_told_the_one_thing_to_do() {
    let board = Board::for_members().await;
    let (ada, invitation) = board.founded_by("Ada+L").await;
    let told = async |browser: &Browser, advice: &str| browser.get("/ui").await.refused(401, advice);
    told(&board.stranger(), "ask an admin, or use a browser where you are signed in").await;
    told(&board.stranger(), "If you are the admin and have none, run `voter member invite NAME`").await;

    let bo = board.join(&invitation, "bo").await;
    board.database.execute("UPDATE credential SET created_at = now() - interval '31 days' WHERE member = 'bo'").await;
    board.cli("member invite").await;
    eventually("bo is out", async || bo.get("/ui").await.status == 401).await;
    told(&bo, "Ask an admin for a link from the Team page").await;

    board.database.execute("UPDATE credential SET created_at = now() - interval '31 days'").await;
    board.cli("member invite").await;
    eventually("ada is out", async || ada.get("/ui").await.status == 401).await;
    told(&ada, "Run `voter member invite 'Ada L'`").await;
    told(&bo, "Ask whoever runs the board for a link from `voter member invite bo`").await;
}
