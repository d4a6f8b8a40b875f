//! `sslmode` and its certificates. Wherever libpq would prove the server in any way, Voter checks its name.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

use super::keywords::Keywords;

const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

pub struct Tls {
    mode: PgSslMode,
    authorities: Option<Vec<u8>>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

impl Tls {
    pub fn new(keywords: &Keywords, warnings: &mut Vec<String>) -> Result<Self, String> {
        let root = keywords.get("sslrootcert");
        let usual = match (root, keywords.get("requiressl")) {
            (Some("system"), _) => "verify-full",
            (_, Some("1")) => "require",
            _ => "prefer",
        };
        let mode = keywords.choice("sslmode", &MODES)?.unwrap_or(usual);
        if root == Some("system") && mode != "verify-full" {
            return Err("`sslrootcert=system` needs `sslmode=verify-full`".into());
        }
        let is_bound = wants_channel_binding(keywords)?;
        if is_bound && mode == "disable" {
            return Err("`channel_binding=require` needs TLS, which `sslmode=disable` turns off".into());
        }
        let verifies = is_bound || matches!(mode, "require" | "verify-ca" | "verify-full");
        let mut authorities = if verifies { authorities(root)? } else { None };
        // sqlx has no channel binding, and always trusts the public authorities too, who certify anybody's own name.
        // So only the name can prove the server.
        let mode = match mode {
            "disable" => PgSslMode::Disable,
            _ if is_bound || authorities.is_some() => PgSslMode::VerifyFull,
            "verify-ca" | "verify-full" => PgSslMode::VerifyFull,
            "require" => PgSslMode::Require,
            // sqlx's own `allow` never tries TLS.
            _ => PgSslMode::Prefer,
        };
        if is_bound && authorities.is_none() {
            authorities = Some(system_authorities());
        }
        if matches!(mode, PgSslMode::Prefer) && root.is_some() {
            warnings.push("`sslrootcert` guards nothing while TLS is optional; use `sslmode=verify-full`".into());
        }

        // sqlx takes these two variables by itself, ahead of any default.
        let client_file = |keyword, variable, usual| match keywords.get(keyword) {
            Some(path) => Some(PathBuf::from(path)),
            None => default_file(usual).filter(|_| std::env::var_os(variable).is_none()),
        };
        let certificate = client_file("sslcert", "PGSSLCERT", "postgresql.crt");
        let key = client_file("sslkey", "PGSSLKEY", "postgresql.key");
        for (keyword, path) in [("sslcert", &certificate), ("sslkey", &key)] {
            if let Some(path) = path.as_ref().filter(|_| !matches!(mode, PgSslMode::Disable)) {
                read(keyword, path)?;
            }
        }
        Ok(Self { mode, authorities, certificate, key })
    }

    pub fn apply(&self, mut options: PgConnectOptions) -> PgConnectOptions {
        if let Some(authorities) = &self.authorities {
            options = options.ssl_root_cert_from_pem(authorities.clone());
        }
        if let Some(certificate) = &self.certificate {
            options = options.ssl_client_cert(certificate);
        }
        if let Some(key) = &self.key {
            options = options.ssl_client_key(key);
        }
        options.ssl_mode(self.mode)
    }
}

pub fn wants_channel_binding(keywords: &Keywords) -> Result<bool, String> {
    Ok(keywords.choice("channel_binding", &["disable", "prefer", "require"])? == Some("require"))
}

/// In PEM.
fn authorities(root: Option<&str>) -> Result<Option<Vec<u8>>, String> {
    let pem = match (root, default_file("root.crt")) {
        (Some("system"), _) => system_authorities(),
        (Some(pem), _) if pem.trim_start().starts_with("-----BEGIN") => pem.into(),
        (Some(path), _) => read("sslrootcert", &path.into())?,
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

fn read(keyword: &str, path: &PathBuf) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("cannot read {} (`{keyword}`): {error}", path.display()))
}
