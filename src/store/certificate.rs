//! Why a database's certificate was refused, for an admin whose `psql` takes it.

use rustls::CertificateError::{self, NotValidForName, NotValidForNameContext, UnknownIssuer};
use rustls::{AlertDescription, Error};

const NAME: &str = "Voter checks the server's name under `verify-ca`, `sslrootcert` and `channel_binding=require` too, \
    as nothing else would prove the server to its driver. Unlike libpq it reads only the certificate's subjectAltName, \
    not its Common Name. Give such a name as `host` in DATABASE_URL, with the address as `hostaddr` if need be, or have \
    a certificate made that has one";
const ISSUER: &str = "Give its authority's certificate as `sslrootcert` in DATABASE_URL. Voter needs that under \
    `channel_binding=require` too, since it proves the server by its certificate instead";
const AUTHORITY: &str = "The server's own certificate is marked as an authority's (CA:TRUE), as `openssl req -x509` \
    marks one. libpq lets that pass. Make it again with `-addext basicConstraints=CA:FALSE` and a subjectAltName";
const VERSION: &str = "The server's certificate is of X.509 version 1, which libpq takes and Voter cannot read in any \
    `sslmode` but `disable`. Have one made with a subjectAltName";
const ALGORITHM: &str = "Voter takes fewer kinds of key and signature than libpq does. Use RSA of 2048 bits or more, \
    P-256, P-384 or Ed25519, signed with SHA-256 or better, and TLS 1.2 or later";
const OTHER: &str = "Check the server's certificate, and `sslrootcert` in DATABASE_URL";

/// `None` if TLS is not what failed.
pub fn explain(error: &std::io::Error) -> Option<&'static str> {
    Some(match error.get_ref()?.downcast_ref()? {
        Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => NAME,
        Error::InvalidCertificate(UnknownIssuer) => ISSUER,
        Error::InvalidCertificate(other) => by_name(other),
        Error::PeerIncompatible(_) | Error::AlertReceived(AlertDescription::HandshakeFailure) => ALGORITHM,
        _ => return None,
    })
}

/// rustls hands these on from its verifier with no type of its own.
fn by_name(error: &CertificateError) -> &'static str {
    let name = format!("{error:?}");
    let known = [("CaUsedAsEndEntity", AUTHORITY), ("UnsupportedCertVersion", VERSION), ("Signature", ALGORITHM)];
    known.into_iter().find(|(part, _)| name.contains(part)).map_or(OTHER, |(_, why)| why)
}
