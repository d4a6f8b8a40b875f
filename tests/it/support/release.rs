use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use tempfile::TempDir;

use super::{PROGRAM, StandIn};

/// What `bin/release seal` makes, on a server that redirects as a forge's does. Its programs name their archive, and
/// then run the real one.
pub struct PublishedRelease {
    pub url: String,
    folder: TempDir,
    _server: StandIn,
}

impl PublishedRelease {
    pub async fn start() -> Self {
        let (folder, server) = (tempfile::tempdir().unwrap(), StandIn::start().await);
        let files = folder.path().to_owned();
        server.follow(move |request| {
            Some(match request.path[1..].split_once('/')? {
                ("download", name) => Redirect::temporary(&format!("/storage/{name}")).into_response(),
                (_, name) => fs::read(files.join(name)).map_err(|_| StatusCode::NOT_FOUND).into_response(),
            })
        });
        let release = Self { url: format!("{}/download", server.url), folder, _server: server };
        for system in ["unknown-linux-gnu", "apple-darwin"] {
            for target in ["x86_64", "aarch64"].map(|processor| format!("{processor}-{system}")) {
                release.pack(&target, &format!("echo 'from {target}' >&2; exec '{PROGRAM}' \"$@\""));
            }
        }
        release.seal();
        release
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Replaces an archive with one whose program is that script.
    pub fn pack(&self, target: &str, script: &str) {
        fs::write(self.file("voter"), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(self.file("voter"), fs::Permissions::from_mode(0o755)).unwrap();
        let arguments = ["-czf", &format!("voter-{target}.tar.gz"), "voter"];
        assert!(Command::new("tar").args(arguments).current_dir(&self.folder).status().unwrap().success());
        fs::remove_file(self.file("voter")).unwrap();
    }

    pub fn seal(&self) {
        let output = self.try_seal();
        assert!(output.status.success(), "{output:?}");
    }

    pub fn try_seal(&self) -> Output {
        let mut seal = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/bin/release"));
        seal.arg("seal").env("VOTER_DIST", self.folder.path()).env("VOTER_RELEASE_URL", &self.url).output().unwrap()
    }
}
