//! `sslmode` and `sslrootcert`, against a server with a certificate for `localhost` from an authority of its own.

use tempfile::TempDir;

use super::{address, rules_at};
use crate::support::*;

const MAKE_CERTIFICATES: &str = r#"
    set -e
    new() { name=$1; shift; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
        -subj "/CN=$name" -keyout "$name.key" -out "$name.crt" "$@"; }
    new ours
    new other
    sign() { name=$1; shift; new "$name" -CA ours.crt -CAkey ours.key -subj /CN=localhost "$@"; }
    sign localhost -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
    sign common-name -addext basicConstraints=CA:FALSE
    sign authority -addext subjectAltName=DNS:localhost
    sign p521 -pkeyopt ec_paramgen_curve:P-521 -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE
    openssl req -new -newkey rsa:2048 -nodes -subj /CN=localhost -keyout version-1.key |
        openssl x509 -req -CA ours.crt -CAkey ours.key -days 2 -out version-1.crt
    mkdir .postgresql && cp other.crt .postgresql/root.crt
    chmod 755 .
    [ "$(id -u)" != 0 ] || chown nobody ./*.key"#;

fn certificates() -> TempDir {
    let folder = TempDir::with_prefix_in("voter-tls", "/tmp").unwrap();
    let made = std::process::Command::new("sh").args(["-c", MAKE_CERTIFICATES]).current_dir(&folder).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    folder
}

fn postgres_with(certificate: &str) -> Postgres {
    Postgres::start(&format!("-c ssl=on -c ssl_cert_file={certificate}.crt -c ssl_key_file={certificate}.key"))
}

#[tokio::test]
async fn the_server_is_proved_whenever_libpq_would_prove_it() {
    let folder = certificates();
    let path = folder.path().to_str().unwrap();
    let postgres = postgres_with(&format!("{path}/localhost"));
    let database = postgres.provision().await;

    let (ours, other) = (format!("{path}/ours.crt"), format!("{path}/other.crt"));
    let (untrusted, misnamed) = (Some("UnknownIssuer"), Some("checks the server's name"));
    let is_public = Some(("SSL_CERT_FILE", &*ours));
    for (host, parameters, variable, refusal) in [
        ("127.0.0.1", "sslmode=require", None, None),
        // As a hosted database gives its address out.
        ("localhost", "sslmode=require&channel_binding=require", is_public, None),
        ("127.0.0.1", "sslmode=require&channel_binding=require", is_public, misnamed),
        ("localhost", "channel_binding=require", None, untrusted),
        ("localhost", "sslmode=require&sslrootcert={ours}", None, None),
        ("127.0.0.1", "sslmode=require&sslrootcert={ours}", None, misnamed),
        ("localhost", "sslmode=verify-ca&sslrootcert={ours}", None, None),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert={ours}", None, misnamed),
        ("localhost", "sslmode=require&sslrootcert={other}", None, untrusted),
        ("localhost", "sslmode=require", Some(("PGSSLROOTCERT", &*other)), untrusted),
        ("localhost", "sslmode=require", Some(("HOME", path)), untrusted),
        ("localhost", "sslmode=require&sslrootcert={ours}.missing", None, Some("`sslrootcert`")),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert={ours}", None, misnamed),
        ("localhost", "sslmode=verify-full&sslrootcert={ours}", None, None),
        ("localhost", "sslmode=verify-ca&sslrootcert={ours}&hostaddr=127.0.0.1", None, None),
        ("localhost", "sslrootcert=system", is_public, None),
        ("localhost", "sslrootcert=system", Some(("SSL_CERT_FILE", &other)), untrusted),
        ("127.0.0.1", "sslrootcert=system", is_public, misnamed),
        ("localhost", "sslrootcert=system&sslmode=require", None, Some("needs `sslmode=verify-full`")),
    ] {
        let parameters = parameters.replace("{ours}", &ours).replace("{other}", &other);
        let pattern = format!("postgres://{{user}}:{{password}}@{host}:{{port}}/postgres?{parameters}");
        let ended = rules_at(&database, &pattern, variable.as_slice()).await;
        assert_eq!(ended.code, Some(refusal.is_some().into()), "{pattern}: {ended:?}");
        assert_has(&ended.stderr, refusal.unwrap_or_default());
    }
}

#[tokio::test]
async fn a_certificate_that_only_libpq_takes_is_refused_with_the_reason() {
    let folder = certificates();
    let path = folder.path().to_str().unwrap();
    for (certificate, reason) in [
        ("common-name", "not its Common Name"),
        ("authority", "CA:TRUE"),
        ("version-1", "version 1"),
        ("p521", "P-384"),
    ] {
        let postgres = postgres_with(&format!("{path}/{certificate}"));
        let database = postgres.provision().await;
        let pattern = "postgres://{user}:{password}@localhost:{port}/postgres?sslmode=verify-full&sslrootcert=";
        let url = address(&database, &format!("{pattern}{path}/ours.crt"));
        let psql = std::process::Command::new("psql").args([&url, "-c", "SELECT"]).output().unwrap();
        assert!(psql.status.success(), "{psql:?}");
        rules_at(&database, &url, &[]).await.failed(1, reason);
    }
}
