//! Changes of membership.

use sqlx::{query, query_scalar};

use super::{DueVerdicts, NewLink, Write};
use crate::domain::{
    CredentialKind, EventKind, Principal, ProposalId, Reason, Refusal, Secret, UserId, look_alike, new_member_id,
};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

pub struct Removal {
    pub member: UserId,
    pub retracted_on: Vec<ProposalId>,
}

struct MemberRow {
    /// As it was spelled when they were added.
    id: UserId,
    is_removed: bool,
}

impl Store {
    /// Also returns their token. Someone who was removed comes back with none of their old credentials.
    pub async fn add_member(&self, id: &UserId, panel_url: Option<&str>) -> Result<(NewLink, Secret), Error> {
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::All, &Principal::Admin, None).await?;
            match write.find_member(id).await? {
                Some(MemberRow { id, is_removed: false }) => return Err(Refusal::AlreadyMember(id.to_string()).into()),
                // A name that an earlier release allowed stays theirs.
                Some(_) => {}
                None => write.check_name_is_free(&new_member_id(id)?).await?,
            }
            write.enroll(id, false).await?;
            let token = write.print_token(id).await?;
            let link = write.print_link(CredentialKind::Link, Some(id.clone()), panel_url).await?;
            write.emit_event(&Principal::Admin, None, &EventKind::MemberAdded { member: id.to_string() });
            write.commit().await?;
            Ok((link, token))
        })
        .await
    }

    /// Returns the member and their new token. Those of machines that have logged in stay.
    pub async fn replace_token(&self, id: &UserId) -> Result<(UserId, Secret), Error> {
        with_timeout(async {
            let mut write = self.begin().await?;
            let id = write.member(id).await?;
            let revoke = query!(
                "UPDATE credential SET revoked_at = $2
                 WHERE member = $1 AND kind = 'token' AND label IS NULL AND revoked_at IS NULL",
                id.key(),
                write.now
            );
            revoke.execute(&mut *write.db).await?;
            let token = write.print_token(&id).await?;
            write.emit_event(&Principal::Admin, None, &EventKind::MemberTokenReplaced { member: id.to_string() });
            write.commit().await?;
            Ok((id, token))
        })
        .await
    }

    /// Returns the member. A repeat changes nothing. A former admin's links end, as they know the secrets.
    pub async fn set_admin(&self, id: &UserId, is_admin: bool) -> Result<UserId, Error> {
        with_timeout(async {
            let mut write = self.begin().await?;
            let id = write.member(id).await?;
            let update = query!(
                "WITH ended AS (UPDATE credential SET revoked_at = $3
                                WHERE NOT $2 AND made_by = $1 AND member IS DISTINCT FROM $1 AND revoked_at IS NULL)
                 UPDATE member SET is_admin = $2 WHERE key = $1 AND is_admin <> $2",
                id.key(),
                is_admin,
                write.now
            );
            if update.execute(&mut *write.db).await?.rows_affected() == 1 {
                let member = id.to_string();
                let kind =
                    if is_admin { EventKind::AdminNamed { member } } else { EventKind::AdminDismissed { member } };
                write.emit_event(&Principal::Admin, None, &kind);
                write.commit().await?;
            }
            Ok(id)
        })
        .await
    }

    /// Every link that they could know ends with them: invitations too, or they could join again under another name.
    ///
    /// Ballots on a vote whose deadline has passed stay: its verdict must not depend on when the resolver runs.
    /// Taking a ballot away reaches no threshold, so this settles no vote.
    pub async fn remove_member(&self, admin: &Principal, id: &UserId) -> Result<Removal, Error> {
        with_timeout(async {
            let mut write = self.begin_after_verdicts(DueVerdicts::All, admin, None).await?;
            write.membership.check_admin(admin)?;
            let id = write.member(id).await?;
            let removal = query!(
                r#"WITH removed AS (UPDATE member SET removed_at = $2, is_admin = false WHERE key = $1),
                   revoked AS (UPDATE credential SET revoked_at = $2
                               WHERE (member = $1 OR made_by = $1 OR kind = 'invitation') AND revoked_at IS NULL),
                   retracted AS (
                       DELETE FROM vote WHERE voter_key = $1 AND proposal_id = ANY (
                           ARRAY(SELECT id FROM proposal WHERE status = 'voting' AND voting_ends_at > $2))
                       RETURNING proposal_id)
                   SELECT ARRAY(SELECT proposal_id FROM retracted ORDER BY 1) AS "retracted_on!",
                          EXISTS (SELECT FROM member WHERE is_admin AND key <> $1) AS "leaves_an_admin!""#,
                id.key(),
                write.now
            );
            let removal = removal.fetch_one(&mut *write.db).await?;
            if !removal.leaves_an_admin && *admin != Principal::Admin {
                return Err(Refusal::LastAdmin.into());
            }
            write.emit_event(admin, None, &EventKind::MemberRemoved { member: id.to_string() });
            let retraction = EventKind::VoteRetracted(Reason { reason: Some("removed from the board".into()) });
            for proposal in &removal.retracted_on {
                write.emit_event(&Principal::Person(id.clone()), Some(*proposal), &retraction);
            }
            write.commit().await?;
            Ok(Removal { member: id, retracted_on: removal.retracted_on })
        })
        .await
    }
}

impl Write<'_> {
    /// Makes a member, or brings one back.
    pub(super) async fn enroll(&mut self, id: &UserId, is_admin: bool) -> sqlx::Result<()> {
        // Anyone could have cast these, under a reviewer's name too.
        let unverified = query!(
            "DELETE FROM vote WHERE NOT EXISTS (SELECT FROM member)
                AND proposal_id = ANY (ARRAY(SELECT id FROM proposal WHERE status = 'voting' AND voting_ends_at > $1))
             RETURNING proposal_id, voter",
            self.now
        );
        let retraction = EventKind::VoteRetracted(Reason { reason: Some("cast before the board had members".into()) });
        for ballot in unverified.fetch_all(&mut *self.db).await? {
            self.emit_event(&Principal::Person(ballot.voter.into()), Some(ballot.proposal_id), &retraction);
        }
        // While the board was open, anyone could give this id a name to be shown by.
        let insert = query!(
            "WITH unnamed AS (DELETE FROM person WHERE id = $2),
             ended AS (UPDATE credential SET revoked_at = $3 WHERE kind = 'first_link' AND revoked_at IS NULL)
             INSERT INTO member (key, id, added_at, is_admin) VALUES ($1, $2, $3, $4)
             ON CONFLICT (key) DO UPDATE SET id = $2, removed_at = NULL",
            id.key(),
            &**id,
            self.now,
            is_admin
        );
        insert.execute(&mut *self.db).await.map(drop)
    }

    pub(super) async fn check_name_is_free(&mut self, name: &UserId) -> Result<(), Error> {
        let taken = query_scalar!("SELECT id FROM member").fetch_all(&mut *self.db).await?;
        if taken.iter().any(|taken| look_alike(taken, name)) {
            Err(Refusal::NameTaken(name.to_string()).into())
        } else {
            Ok(())
        }
    }

    /// A present member's id, as they spell it.
    pub(super) async fn member(&mut self, id: &UserId) -> Result<UserId, Error> {
        let found = self.find_member(id).await?.filter(|member| !member.is_removed);
        Ok(found.ok_or_else(|| Refusal::NotMember(id.to_string()))?.id)
    }

    /// Past or present.
    async fn find_member(&mut self, id: &UserId) -> sqlx::Result<Option<MemberRow>> {
        let row = sqlx::query_as!(
            MemberRow,
            r#"SELECT id, removed_at IS NOT NULL AS "is_removed!" FROM member WHERE key = $1"#,
            id.key()
        );
        row.fetch_optional(&mut *self.db).await
    }

    pub(super) async fn has_had_members(&mut self) -> sqlx::Result<bool> {
        query_scalar!(r#"SELECT EXISTS (SELECT FROM member) AS "any!""#).fetch_one(&mut *self.db).await
    }

    async fn print_token(&mut self, member: &UserId) -> sqlx::Result<Secret> {
        let token = Secret::new(CredentialKind::Token, rand::random());
        self.issue(&token, CredentialKind::Token, Some(member), None, None).await?;
        Ok(token)
    }
}
