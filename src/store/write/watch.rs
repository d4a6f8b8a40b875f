//! What the shell watch reports.

use crate::domain::{EventKind, Principal, UnapprovedChange};
use crate::store::pool::with_timeout;
use crate::store::{Error, Store};

impl Store {
    pub async fn report_unapproved(&self, agent: &Principal, change: UnapprovedChange) -> Result<(), Error> {
        with_timeout(async {
            let mut write = self.begin_as(agent).await?;
            write.emit_event(agent, None, &EventKind::UnapprovedChange(change));
            write.commit().await?;
            Ok(())
        })
        .await
    }
}
