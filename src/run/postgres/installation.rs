//! Finding PostgreSQL's programs.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, ensure};
use tokio::process::Command;

use super::account;
use super::folder::DataFolder;

const OLDEST_SUPPORTED: u32 = 14;

/// Where packages keep the server off the `PATH`: a folder, and how the names in it start.
const PACKAGE_FOLDERS: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/usr/local", "pgsql"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// In the data folder, this and a major version name a downloaded installation.
const FETCHED: &str = "postgresql-";

pub struct Installation {
    bin: PathBuf,
    pub major: u32,
}

impl Installation {
    /// The version that wrote the folder's database, or the newest for a new one.
    /// Only a machine that has none at all downloads one.
    pub async fn find_for(folder: &DataFolder) -> anyhow::Result<Self> {
        let needed = major_version(folder)?;
        let mut found = Vec::new();
        for bin in candidates(folder) {
            match Self::at(bin).await {
                Ok(installation) => found.push(installation),
                Err(error) => tracing::warn!("{error:#}"),
            }
        }
        found.sort_by_key(|installation| std::cmp::Reverse(installation.major));
        let Some(newest) = found.first().map(|installation| installation.major) else {
            return Self::fetch(folder, needed).await;
        };
        let needed = needed.unwrap_or(newest);
        let matching = found.into_iter().find(|each| each.major == needed);
        matching.with_context(|| {
            format!(
                "the database in {} needs PostgreSQL {needed}, but this machine has {newest}. \
                 Install {needed}, convert the database with pg_upgrade, or set VOTER_DATA_DIR to another folder",
                folder.cluster().display()
            )
        })
    }

    pub fn command(&self, program: &str) -> Command {
        account::command(self.bin.join(program))
    }

    /// Asks as the user who will run it, who may not be able to.
    pub(super) async fn at(bin: PathBuf) -> anyhow::Result<Self> {
        let unusable = || format!("cannot use the PostgreSQL in {}", bin.display());
        let mut postgres = account::command(bin.join("postgres"));
        let output = postgres.arg("--version").output().await;
        let output = output.with_context(unusable)?;
        let major = parse_major(&String::from_utf8_lossy(&output.stdout))
            .with_context(|| failure_message(&output))
            .with_context(unusable)?;
        ensure!(major >= OLDEST_SUPPORTED, "{}: it is older than version {OLDEST_SUPPORTED}", unusable());
        Ok(Self { bin, major })
    }

    #[cfg(feature = "fetch-postgres")]
    async fn fetch(folder: &DataFolder, needed: Option<u32>) -> anyhow::Result<Self> {
        use super::fetch::{MAJOR, Release};

        let fetched = async {
            let needed = needed.unwrap_or(MAJOR);
            ensure!(needed == MAJOR, "its database needs version {needed}, and only {MAJOR} is downloaded");
            Self::at(Release::for_this_machine()?.fetch(&folder.path().join(format!("{FETCHED}{MAJOR}"))).await?).await
        };
        fetched.await.context("no PostgreSQL server is installed. Install one, or set DATABASE_URL")
    }

    #[cfg(not(feature = "fetch-postgres"))]
    #[expect(clippy::unused_async, reason = "called like the one that downloads")]
    async fn fetch(_: &DataFolder, _: Option<u32>) -> anyhow::Result<Self> {
        anyhow::bail!("DATABASE_URL is not set, and no PostgreSQL server is installed here")
    }
}

/// What a program of PostgreSQL's said as it failed, and what to install if it lacks a library.
pub fn failure_message(output: &Output) -> String {
    let stderr = match String::from_utf8_lossy(&output.stderr).trim() {
        "" => format!("it said nothing ({})", output.status),
        stderr => stderr.to_owned(),
    };
    let lacks_openssl = stderr.contains("libssl") || stderr.contains("libcrypto");
    // The loaders of macOS and of Linux.
    let advice = match (stderr.contains("Library not loaded"), stderr.contains("shared librar")) {
        (true, _) if lacks_openssl => "\nIt needs OpenSSL 3: `brew install openssl@3`",
        (true, _) => "\nInstall that library, or a PostgreSQL that brings its own: `brew install postgresql@17`",
        (_, true) => "\nInstall that library, or your system's PostgreSQL: `apt install postgresql`, for one",
        _ if stderr.contains("GLIBC_") => {
            "\nThis system is too old for it. Install the system's own PostgreSQL, or set DATABASE_URL"
        }
        _ => "",
    };
    stderr + advice
}

/// The major version that wrote the folder's database, if it has one.
fn major_version(folder: &DataFolder) -> anyhow::Result<Option<u32>> {
    let path = folder.cluster().join("PG_VERSION");
    let unreadable = || format!("cannot read {}", path.display());
    match fs::read_to_string(&path) {
        Ok(text) => text.trim().parse().map(Some).with_context(unreadable),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(unreadable),
    }
}

fn candidates(folder: &DataFolder) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let packaged = PACKAGE_FOLDERS.into_iter().flat_map(|(parent, prefix)| bin_folders(Path::new(parent), prefix));
    std::env::split_paths(&path)
        .filter(|bin| bin.is_absolute())
        .chain(packaged)
        .chain(bin_folders(folder.path(), FETCHED))
        .filter(|bin| bin.join("postgres").is_file() && bin.join("initdb").is_file())
        .collect()
}

fn bin_folders(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path().join("bin"))
        .collect()
}

fn parse_major(version_line: &str) -> Option<u32> {
    let mut numbers = version_line.split(|c: char| !c.is_ascii_digit());
    numbers.find_map(|digits| digits.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::parse_major;

    #[test]
    fn reads_the_major_version_of_releases_and_previews() {
        let debian = "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)\n";
        assert_eq!(parse_major(debian), Some(15));
        assert_eq!(parse_major("postgres (PostgreSQL) 18beta1\n"), Some(18));
        assert_eq!(parse_major(""), None);
    }
}
