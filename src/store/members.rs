//! Reading members and their credentials.

use sqlx::types::Text;
use sqlx::{PgConnection, PgExecutor, query, query_scalar};

use super::{Outage, Store};
use crate::domain::{Credential, CredentialKind, Member, Roster, SecretHash, Time};

#[derive(Debug, sqlx::Type)]
#[sqlx(type_name = "record")]
struct CredentialRow {
    hash: Vec<u8>,
    kind: Text<CredentialKind>,
    member: Option<String>,
    made_by: Option<String>,
    label: Option<String>,
    created_at: Time,
    used_at: Option<Time>,
    is_revoked: bool,
}

impl Store {
    pub fn for_members(self, members_only: bool) -> Self {
        Self { members_only, ..self }
    }

    pub async fn roster(&self) -> Result<Roster, Outage> {
        self.retry(|| async { roster(&mut *self.reads.acquire().await?).await }).await
    }

    pub async fn credential(&self, hash: &SecretHash) -> Result<Option<Credential>, Outage> {
        self.retry(|| credential(&self.reads, hash)).await
    }

    /// Puts off a session's idle timeout. It needs no event: servers read the board afresh long before that matters.
    pub async fn touch_session(&self, hash: &SecretHash) -> Result<(), Outage> {
        let touch = || query!("UPDATE credential SET used_at = now() WHERE hash = $1 AND kind = 'session'", &hash[..]);
        self.retry(|| touch().execute(&self.reads)).await.map(drop)
    }
}

pub(super) async fn credential(db: impl PgExecutor<'_>, hash: &SecretHash) -> sqlx::Result<Option<Credential>> {
    let row = query_scalar!(
        r#"SELECT (hash, kind, m.id, (SELECT id FROM member WHERE key = made_by), label, created_at, used_at,
                   revoked_at IS NOT NULL OR removed_at IS NOT NULL) AS "found!: CredentialRow"
           FROM credential LEFT JOIN member m ON m.key = member WHERE hash = $1"#,
        &hash[..]
    );
    Ok(row.fetch_optional(db).await?.map(Into::into))
}

pub(super) async fn roster(db: &mut PgConnection) -> sqlx::Result<Roster> {
    let row = query!(
        r#"SELECT (SELECT min(added_at) FROM member) AS founded_at,
            ARRAY(SELECT (id, added_at, is_admin) FROM member WHERE removed_at IS NULL ORDER BY added_at)
                AS "members!: Vec<(String, Time, bool)>",
            ARRAY(SELECT (hash, kind, m.id, (SELECT id FROM member WHERE key = made_by), label, created_at, used_at,
                          revoked_at IS NOT NULL OR removed_at IS NOT NULL)
                  FROM credential LEFT JOIN member m ON m.key = member
                  WHERE kind IN ('session', 'token') OR used_at IS NULL AND revoked_at IS NULL)
                AS "credentials!: Vec<CredentialRow>""#
    );
    let row = row.fetch_one(db).await?;
    let member = |(id, added_at, is_admin): (String, _, _)| Member { id: id.into(), added_at, is_admin };
    let members: Vec<_> = row.members.into_iter().map(member).collect();
    let credentials = row.credentials.into_iter().map(Credential::from);
    Ok(Roster {
        founded_at: row.founded_at,
        member_keys: members.iter().map(|member| member.id.key()).collect(),
        members,
        credentials: credentials.map(|credential| (credential.hash, credential)).collect(),
    })
}

impl From<CredentialRow> for Credential {
    fn from(
        CredentialRow { hash, kind, member, made_by, label, created_at, used_at, is_revoked }: CredentialRow,
    ) -> Self {
        let (hash, member, made_by) =
            (hash.try_into().unwrap_or_default(), member.map(Into::into), made_by.map(Into::into));
        Self { hash, kind: kind.0, member, made_by, label, created_at, used_at, is_revoked }
    }
}
