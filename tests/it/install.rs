//! A release's install script.

use std::env::consts::ARCH;

use crate::support::*;

const INSTALLED: &str = "../home/.local/bin/voter";

/// One that has no `voter`.
async fn machine() -> Workspace {
    let mut machine = Workspace::new().await;
    let path = format!("{}:/usr/bin:/bin", machine.path("../tools").display());
    machine.variables.push(("PATH", path));
    machine
}

async fn install(machine: &Workspace, release: &PublishedRelease, variables: &str) -> Finished {
    machine.try_run(&format!("curl -fsSL {}/install.sh | {variables} sh", release.url)).await
}

async fn pretend(machine: &Workspace, system: &str, processor: &str) {
    let uname =
        format!("#!/bin/sh\ncase $1 in -s) echo {system};; -m) echo {processor};; *) echo {system} {processor};; esac");
    machine.write("../tools/uname", &uname);
    machine.run("chmod +x ../tools/uname").await;
}

#[tokio::test]
async fn it_installs_the_build_for_the_machine() {
    let (machine, release) = (machine().await, PublishedRelease::start().await);
    for (system, processor, target) in [
        ("Linux", "x86_64", "x86_64-unknown-linux-gnu"),
        ("Linux", "aarch64", "aarch64-unknown-linux-gnu"),
        ("Darwin", "x86_64", "x86_64-apple-darwin"),
        ("Darwin", "arm64", "aarch64-apple-darwin"),
    ] {
        pretend(&machine, system, processor).await;
        let told = install(&machine, &release, "").await.succeeded();
        assert_has(&told, concat!("Installed voter ", env!("CARGO_PKG_VERSION")));
        assert_has(&machine.read(INSTALLED), target);
        assert_eq!(machine.run("ls -A ~/.local/bin").await, "voter\n");
    }
    for (system, processor) in [("Linux", "riscv64"), ("MINGW64_NT", "x86_64")] {
        pretend(&machine, system, processor).await;
        install(&machine, &release, "").await.failed(1, &format!("no build for {system}"));
    }
    let checked = format!("cd '{}'; sha256sum --check SHA256SUMS", release.file("").display());
    assert_eq!(machine.run(&checked).await.matches(": OK").count(), 5);
}

#[tokio::test]
async fn it_says_when_agents_would_not_find_it() {
    let (machine, release) = (machine().await, PublishedRelease::start().await);
    let told = install(&machine, &release, "VOTER_INSTALL_DIR='../my programs/'").await.succeeded();
    let advice = &told[told.find("export PATH").unwrap()..];
    assert_has(&machine.run(&format!("{advice} cd /; voter --version")).await, "voter ");

    assert_eq!(install(&machine, &release, "VOTER_INSTALL_DIR=../tools").await.succeeded().lines().count(), 1);
    machine.write("../tools/voter", "#!/bin/sh\necho voter 0.3.0");
    assert_has(&install(&machine, &release, "").await.succeeded(), "leads to another one");
}

#[tokio::test]
async fn a_failure_leaves_the_installed_program_alone() {
    let (machine, release, target) =
        (machine().await, PublishedRelease::start().await, format!("{ARCH}-unknown-linux-gnu"));
    machine.write(INSTALLED, "older");
    let fails = async |cause| {
        install(&machine, &release, "").await.failed(1, cause);
        assert_eq!(machine.run("ls -A ~/.local/bin; cat ~/.local/bin/voter").await, "voter\nolder");
    };
    release.pack(&target, "exit 127");
    fails("does not have this release's checksum").await;
    release.seal();
    fails("does not run here").await;
    std::fs::remove_file(release.file(&format!("voter-{target}.tar.gz"))).unwrap();
    fails("cannot download").await;
}

#[tokio::test]
async fn what_is_left_of_another_version_is_not_sealed() {
    let release = PublishedRelease::start().await;
    std::fs::write(release.file(concat!("voter-", env!("CARGO_PKG_VERSION"), "-py3-none-any.whl")), "").unwrap();
    release.seal();
    std::fs::write(release.file("voter-0.3.9-py3-none-any.whl"), "").unwrap();
    let refused = release.try_seal();
    assert_eq!(refused.status.code(), Some(1));
    assert_has(str::from_utf8(&refused.stderr).unwrap(), "voter-0.3.9");
}
