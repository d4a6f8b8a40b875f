use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;
use flate2::{Compression, write::GzEncoder};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::*;
use crate::run::postgres::installation::Installation;

async fn fetch(release: &Release, target: &Path) -> anyhow::Result<Installation> {
    Installation::at(release.fetch(target).await?).await
}

/// Serves `archive` behind a redirect, as GitHub does.
async fn serve(archive: Vec<u8>) -> Release {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/release", listener.local_addr().unwrap()).parse().unwrap();
    let sha256 = hex::encode(Sha256::digest(&archive));
    let routes = Router::new().route("/release", get(Redirect::to("/asset"))).route("/asset", get(async || archive));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Release { url, sha256, name: "postgresql-17.4.0".into() }
}

/// An archive laid out as the real ones are, whose `postgres` is `script`.
fn release(script: &str) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    let mut add = |path: &str, kind, content: &str| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(content.len() as u64);
        let path = format!("postgresql-17.4.0/{path}");
        let added = archive.append_data(&mut header, path, content.as_bytes());
        added.unwrap();
    };
    add("bin", tar::EntryType::Directory, "");
    add("bin/postgres", tar::EntryType::Regular, script);
    archive.into_inner().unwrap().finish().unwrap()
}

fn working_release() -> Vec<u8> {
    release("#!/bin/sh\necho 'postgres (PostgreSQL) 17.4'\n")
}

/// Open to `nobody`, who runs the download when the tests run as root.
fn data_folder() -> TempDir {
    let folder = TempDir::with_prefix_in("voter fetch ", "/tmp").unwrap();
    std::fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
    folder
}

async fn refusal(release: &Release, target: &Path) -> String {
    format!("{:#}", fetch(release, target).await.err().unwrap())
}

/// One story, because a test that forks while another writes a program makes that one "busy".
#[tokio::test]
async fn a_download_is_kept_only_when_whole_and_ours_and_is_made_only_once() {
    let folder = data_folder();
    let target = folder.path().join("postgresql-17");
    let (whole, cut_short) = (serve(working_release()).await, serve(working_release()[..60].to_vec()).await);
    let gone = Release { url: whole.url.join("gone").unwrap(), ..serve(Vec::new()).await };
    let replaced = Release { sha256: Release::for_this_machine().unwrap().sha256, ..serve(working_release()).await };

    for (release, cause) in [(&gone, "404"), (&replaced, "has the SHA-256"), (&cut_short, "could not be unpacked")] {
        let refusal = refusal(release, &target).await;
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
    }
    assert_eq!(fetch(&whole, &target).await.unwrap().major, 17);
    assert_eq!(fetch(&gone, &target).await.unwrap().major, 17);

    for (name, stderr, advice) in [
        (
            "mac",
            "dyld[1]: Library not loaded: /opt/homebrew/opt/openssl@3/lib/libssl.3.dylib",
            "brew install openssl@3",
        ),
        ("old", "libc.so.6: version GLIBC_2.34 not found", "too old"),
        ("linux", "error while loading shared libraries: libxml2.so.2: cannot open", "apt install postgresql"),
    ] {
        let lacking = serve(release(&format!("#!/bin/sh\necho '{stderr}' >&2; exit 127\n"))).await;
        let unusable = refusal(&lacking, &folder.path().join(name)).await;
        assert!(unusable.contains(stderr) && unusable.contains(advice), "{unusable}");
    }
}
