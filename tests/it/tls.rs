//! TLS and client certificates, from both ends, with certificates made here.

use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::process::{Server, run};

/// Writes an authority to `{name}-ca.pem`, and a certificate from it to `{name}.pem` and `.key`.
pub fn issue(folder: &Path, name: &str) -> [String; 3] {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    [("-ca.pem", authority.pem()), (".pem", certificate.pem()), (".key", key.serialize_pem())]
        .map(|(suffix, pem)| write(folder, &format!("{name}{suffix}"), pem))
}

fn write(folder: &Path, name: &str, pem: String) -> String {
    std::fs::write(folder.join(name), pem).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

#[test]
fn only_the_right_certificates_get_through() {
    let folder = tempfile::tempdir().unwrap();
    let [
        [server_ca, server_cert, server_key],
        [client_ca, cert, key],
        [other_ca, other_cert, other_key],
    ] = ["server", "client", "other"].map(|name| issue(folder.path(), name));
    let open = Server::start(&["--tls-cert", &server_cert, "--tls-key", &server_key]);
    let strict = Server::start(&[
        "--tls-cert",
        &server_cert,
        "--tls-key",
        &server_key,
        "--tls-client-ca",
        &client_ca,
    ]);

    // What `openssl req -x509` makes by default.
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let own_key = KeyPair::generate().unwrap();
    let own = write(folder.path(), "own.pem", params.self_signed(&own_key).unwrap().pem());
    let own_key = write(folder.path(), "own.key", own_key.serialize_pem());
    let self_signed = Server::start(&["--tls-cert", &own, "--tls-key", &own_key]);
    let [(old, _), (new, new_key)] = ["old", "new"].map(|name| {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = write(folder.path(), &format!("{name}.key"), made.signing_key.serialize_pem());
        (write(folder.path(), &format!("{name}.pem"), made.cert.pem()), key)
    });
    let replaced = Server::start(&["--tls-cert", &new, "--tls-key", &new_key]);
    let plain = Server::start(&[]);

    let (http, https, trusting) =
        ("http://127.0.0.1", "https://127.0.0.1", ["--tls-ca", &server_ca]);
    let presenting = |cert, key| ["--tls-ca", &server_ca, "--tls-cert", cert, "--tls-key", key];
    for (server, host, flags, complaint) in [
        (&open, https, &trusting[..], None),
        (&open, http, &[], Some("speaks TLS; use an https:// URL")),
        (&open, https, &["--tls-ca", &other_ca], Some("not from a trusted authority")),
        (&open, "https://localhost", &trusting, Some("does not list this address")),
        (&plain, https, &trusting, Some("does not speak TLS; use an http:// URL")),
        (&self_signed, https, &["--tls-ca", &own], Some("CA:FALSE")),
        (&replaced, https, &["--tls-ca", &new], None),
        (&replaced, https, &["--tls-ca", &old], Some("replaced, get the new one")),
        (&strict, https, &presenting(&cert, &key), None),
        (&strict, http, &[], Some("speaks TLS")),
        (&strict, https, &trusting, Some("failed after 0 boards")),
        (&strict, https, &presenting(&other_cert, &other_key), Some("failed after 0 boards")),
    ] {
        // Retrying would outlast the test. But a rejected client may only see its connection break.
        let patience = if complaint == Some("failed after 0 boards") { "200ms" } else { "1h" };
        let url = format!("{host}:{}", server.address.port());
        let output = run(
            &[&["solve", "--server", &url, "--retry-for", patience], flags].concat(),
            "[[-1,-1],[-1,3]]",
        );
        let expected = if complaint.is_none() { (0, "{\"moves\":1}\n") } else { (2, "") };
        assert_eq!((output.code, &*output.stdout), expected, "{url} {flags:?}: {}", output.stderr);
        assert!(output.stderr.contains(complaint.unwrap_or("")), "{url}: {}", output.stderr);
    }
    assert_eq!(
        [open.metric("ladders_boards_total"), strict.metric("ladders_boards_total")],
        [1.0; 2]
    );
}
