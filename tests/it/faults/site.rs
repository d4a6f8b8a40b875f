//! Two `serve`, two `resolve` and a PostgreSQL, and the ways to break them.

use rustix::process::Signal;
use sqlx::{Connection, PgConnection};
use strum::VariantArray;

use crate::support::*;

pub const CI_TOKEN: &str = "for-ci";
/// Longer than a vote, and than a frozen process may keep the lock.
const FREEZE_MS: u64 = 2_500;

#[derive(Clone, Copy, Debug, VariantArray)]
pub enum Fault {
    KillServe,
    KillResolver,
    FreezeServe,
    FreezeResolver,
    FreezeBothResolvers,
    CrashPostgres,
    CutListeners,
    UseUpConnections,
}

pub struct Site {
    postgres: Postgres,
    pub database: Database,
    ports: [u16; 2],
    servers: [Process; 2],
    resolvers: [Process; 2],
}

impl Site {
    pub async fn start() -> Self {
        let postgres = Postgres::start("");
        let database = postgres.provision().await;
        let rules = "rules --vote-window-seconds 1 --required-approvals 3 --required-rejections 3 --quorum 2";
        Finished::of(&mut database.command(rules), "").await.succeeded();
        let ports = [free_port(), free_port()];
        let (servers, resolvers) = (ports.map(|port| serve(&database, port)), ports.map(|_| resolve(&database)));
        Self { postgres, database, ports, servers, resolvers }
    }

    pub fn browsers(&self) -> [Browser; 2] {
        self.ports.map(|port| Browser::new(&format!("http://127.0.0.1:{port}")))
    }

    /// Returns when the fault is over. `which` picks one of two processes.
    pub async fn suffer(&mut self, fault: Fault, which: usize) {
        println!("{fault:?} {which}");
        match fault {
            Fault::KillServe => {
                kill(&mut self.servers[which]).await;
                self.servers[which] = serve(&self.database, self.ports[which]);
            }
            Fault::KillResolver => {
                kill(&mut self.resolvers[which]).await;
                self.resolvers[which] = resolve(&self.database);
            }
            Fault::FreezeServe => freeze(&self.servers[which..=which]).await,
            Fault::FreezeResolver => freeze(&self.resolvers[which..=which]).await,
            Fault::FreezeBothResolvers => freeze(&self.resolvers).await,
            Fault::CrashPostgres => {
                self.postgres.order("crash").await;
                pause(1_000).await;
                self.postgres.order("start").await;
            }
            Fault::CutListeners => self.cut("query ~ 'LISTEN|AS .(events|ballots|deadlines)!'").await,
            Fault::UseUpConnections => self.use_up_connections().await,
        }
    }

    async fn cut(&self, which: &str) {
        let ours = "pg_stat_activity WHERE application_name = 'voter'";
        let ended = format!("(SELECT pg_terminate_backend(pid) FROM {ours} AND {which}) ended");
        eventually("a connection is cut", async || self.database.count(&ended).await > 0).await;
    }

    async fn use_up_connections(&self) {
        let mut held = Vec::new();
        while held.len() < 10 {
            match PgConnection::connect(&self.database.url()).await {
                Ok(connection) => held.push(connection),
                Err(_) => self.cut("true").await,
            }
        }
        pause(FREEZE_MS).await;
    }
}

fn serve(database: &Database, port: u16) -> Process {
    Process::spawn(database.command(&format!("serve --port {port}")).envs([MEMBERS, ("VOTER_TOKEN", CI_TOKEN)]))
}

fn resolve(database: &Database) -> Process {
    Process::spawn(&mut database.command("resolve"))
}

async fn kill(process: &mut Process) {
    process.signal(Signal::KILL);
    assert_eq!(process.exit_code().await, None, "it had ended by itself:\n{}", process.output());
    assert_lacks(&process.output(), "panicked");
    pause(300).await;
}

async fn freeze(processes: &[Process]) {
    let tell = |signal| processes.iter().for_each(|process| process.signal(signal));
    tell(Signal::STOP);
    pause(FREEZE_MS).await;
    tell(Signal::CONT);
}
