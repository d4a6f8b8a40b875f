//! `sslmode` and its certificates. Wherever libpq would prove the server in any way, Voter checks its name.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::parameters::Parameters;

const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

pub fn apply(options: PgConnectOptions, parameters: &Parameters) -> Result<PgConnectOptions, String> {
    let root = parameters.get("sslrootcert");
    let is_system = root == Some("system");
    let mode = parameters.choice("sslmode", &MODES)?.unwrap_or(if is_system { "verify-full" } else { "prefer" });
    if is_system && mode != "verify-full" {
        return Err("`sslrootcert=system` needs `sslmode=verify-full`".into());
    }
    let is_bound = parameters.choice("channel_binding", &["disable", "prefer", "require"])? == Some("require");
    if mode == "disable" || options.get_socket().is_some() || options.get_host().starts_with('/') {
        if is_bound {
            return Err("`channel_binding=require` needs TLS, which a unix socket and `sslmode=disable` lack".into());
        }
        return Ok(options.ssl_mode(PgSslMode::Disable));
    }

    let options = with_client_certificate(options, parameters)?;
    if !is_bound && matches!(mode, "allow" | "prefer") {
        if root.is_some() {
            tracing::warn!("`sslrootcert` guards nothing while TLS is optional; use `sslmode=verify-full`");
        }
        // sqlx's own `allow` never tries TLS.
        return Ok(options.ssl_mode(PgSslMode::Prefer));
    }
    // sqlx has no channel binding, and always trusts the public authorities too, who certify anybody's own name.
    // So only the name can prove the server.
    Ok(match authorities(root)?.or_else(|| is_bound.then(system_authorities)) {
        Some(pem) => options.ssl_mode(PgSslMode::VerifyFull).ssl_root_cert_from_pem(pem),
        None if mode == "require" => options.ssl_mode(PgSslMode::Require),
        None => options.ssl_mode(PgSslMode::VerifyFull),
    })
}

/// Read here, since sqlx would take a missing file for an outage.
fn with_client_certificate(mut options: PgConnectOptions, parameters: &Parameters) -> Result<PgConnectOptions, String> {
    // sqlx takes the two variables by itself, ahead of any default.
    let file = |keyword: &str, variable, default| {
        let default = default_file(default).filter(|_| std::env::var_os(variable).is_none());
        let path = parameters.get(keyword).map(PathBuf::from).or(default);
        path.map(|path| read(keyword, &path).map(|_| path)).transpose()
    };
    if let Some(path) = file("sslcert", "PGSSLCERT", "postgresql.crt")? {
        options = options.ssl_client_cert(path);
    }
    if let Some(path) = file("sslkey", "PGSSLKEY", "postgresql.key")? {
        options = options.ssl_client_key(path);
    }
    Ok(options)
}

/// In PEM.
fn authorities(root: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    let pem = match (root, default_file("root.crt")) {
        (Some("system"), _) => system_authorities(),
        (Some(pem), _) if pem.trim_start().starts_with("-----BEGIN") => pem.into(),
        (Some(path), _) => read("sslrootcert", path.as_ref())?,
        (None, Some(path)) => read("sslrootcert", &path)?,
        (None, None) => return Ok(None),
    };
    if let Some(list) = default_file("root.crl") {
        return Err(format!("Voter cannot check the revocation list {} (`sslcrl`)", list.display()));
    }
    if !String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----") {
        return Err("`sslrootcert` holds no certificate in PEM".into());
    }
    Ok(Some(pem))
}

/// Leaves out any that rustls cannot use, since sqlx would give up at the first.
fn system_authorities() -> Vec<u8> {
    let mut certificates = rustls_native_certs::load_native_certs().certs;
    certificates.retain(|certificate| rustls::RootCertStore::empty().add(certificate.clone()).is_ok());
    let pem =
        |der| format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    certificates.iter().flat_map(|der| pem(der).into_bytes()).collect()
}

fn default_file(name: &str) -> Option<PathBuf> {
    Some(dirs::home_dir()?.join(".postgresql").join(name)).filter(|path| path.exists())
}

fn read(keyword: &str, path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("cannot read {} (`{keyword}`): {error}", path.display()))
}
