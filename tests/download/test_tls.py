import ssl
from contextlib import suppress

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from blink.alerts.destinations import DeliveryError
from blink.alerts.transports.slack import api
from blink.alerts.transports.webhook import WebhookSender
from blink.auth.google import GoogleSignIn, LoginSecrets
from blink.auth.settings import Google
from blink.download.tls import link_context
from blink.errors import BlinkError
from blink.job.load import job_from
from blink.store.alerts.outbox import Draft
from tests.support.tls import signed_by
from tests.support.web import file, html, links, redirect

NO_BROWSER = {"crawl": {"render_mode": "never"}}


def without_its_issuer(issuer, issuer_url, tmp_path):
    """A server that sends only its own certificate, which says where the issuer's can be had."""

    def context_for(address):
        made = issuer.issue_cert(address)
        plain = x509.load_pem_x509_certificate(made.cert_chain_pems[0].bytes())
        where = x509.AccessDescription(
            x509.oid.AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url)
        )
        builder = x509.CertificateBuilder(
            plain.issuer,
            plain.subject,
            plain.public_key(),
            7,
            plain.not_valid_before_utc,
            plain.not_valid_after_utc,
            list(plain.extensions),
        ).add_extension(x509.AuthorityInformationAccess([where]), critical=False)
        leaf = builder.sign(serialization.load_pem_private_key(issuer.private_key_pem.bytes(), None), hashes.SHA256())
        (tmp_path / "leaf.pem").write_bytes(
            made.private_key_pem.bytes() + leaf.public_bytes(serialization.Encoding.PEM)
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "leaf.pem")
        return context

    return context_for


def test_certificates_are_verified(web, site, scan, authority):
    good = web.host(signed_by(authority)).add("/")
    ending = web.host(signed_by(authority, days=5)).add("/")
    bad = [
        web.host(signed_by(authority, days=-1)).add("/"),
        web.host(signed_by(authority, name="elsewhere.test")).add("/"),
        web.host(signed_by(trustme.CA())).add("/"),
        web.host().add("/").replace("http:", "https:"),
    ]
    site.page("/", links(good, ending, *bad))

    scanned = scan(site)

    assert scanned.faults == dict.fromkeys(bad, "tls_error")
    assert (scanned[good].warnings, scanned[ending].warnings) == ((), ("certificate_expiring",))


def test_a_missing_intermediate_is_a_warning(web, other, check, authority, tmp_path):
    intermediate = authority.create_child_ca()
    published = other.add("/issuer.crt", file("application/pkix-cert", intermediate.cert_pem.bytes()))

    finding = check(web.host(without_its_issuer(intermediate, published, tmp_path)).add("/"), **NO_BROWSER)

    assert (finding.reason, finding.warnings) == (None, ("incomplete_chain",))


@pytest.mark.parametrize("depth", [0, 1])
def test_a_fetched_certificate_is_never_trusted_by_itself(web, other, check, authority, tmp_path, depth):
    stranger = trustme.CA().create_child_ca() if depth else trustme.CA()
    published = other.add("/issuer.crt", file("application/pkix-cert", stranger.cert_pem.bytes()))

    assert (
        check(web.host(without_its_issuer(stranger, published, tmp_path)).add("/"), **NO_BROWSER).reason == "tls_error"
    )


def test_plain_http_on_a_secure_site_is_warned_of(web, other, scan, authority):
    secure = web.host(signed_by(authority))
    image, page = other.add("/a.png", file("image/png")), other.add("/page")
    secure.page("/", links(image, page, secure.add("/out", redirect(page)), "/gallery"))
    secure.page("/gallery", f'<img src="{image}">')

    scanned = scan(secure)

    assert (scanned[image].warnings, scanned[page].warnings) == (("mixed_content",), ())
    assert scanned[secure.url("/out")].warnings == ("https_to_http", "leaves_site")


def test_the_browser_takes_the_authority_that_blink_was_given(web, scan, authority):
    secure, second = web.host(signed_by(authority)), web.host(signed_by(authority))
    second.add("/doc", html("<h2>x</h2><script>document.querySelector('h2').id = 'made'</script>"))
    secure.page("/", f"<script>document.write('<a href=/lost>x</a><a href={second.url('/doc#made')}>y</a>')</script>")

    assert scan(secure).faults == {secure.url("/lost"): "not_found"}


def test_a_wildcard_covers_a_name_with_an_underscore(web, site, scan, authority, names):
    hosts = {
        "my_game.pages.test": web.host(signed_by(authority, name="*.pages.test")),
        "my_game.other.test": web.host(signed_by(authority, name="*.pages.test")),
        "a_b.c.pages.test": web.host(signed_by(authority, name="*.pages.test")),
        "own_ca.pages.test": web.host(signed_by(trustme.CA(), name="*.pages.test")),
    }
    names.update({name: host.address for name, host in hosts.items()})
    good, *bad = (host.add("/").replace(host.address, name) for name, host in hosts.items())
    site.page("/", links(good, *bad))

    assert scan(site, **NO_BROWSER).faults == dict.fromkeys(bad, "tls_error")
    assert hosts["my_game.pages.test"].hits["/"] == 1
    assert not hosts["my_game.other.test"].requests


@pytest.mark.parametrize(
    ("cipher", "reason"),
    [("ECDHE-RSA-AES128-SHA", None), ("AES256-GCM-SHA384", None), ("CAMELLIA128-SHA", "tls_error")],
)
def test_the_ciphers_are_a_browsers(web, check, authority, cipher, reason):
    def context_for(address):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(address, key_type=trustme.KeyType.RSA).configure_cert(context)
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(cipher)
        return context

    assert check(web.host(context_for).add("/"), **NO_BROWSER).reason == reason


def test_a_machine_with_no_authorities_trusts_mozillas(web, check, authority, tmp_path, monkeypatch):
    monkeypatch.setattr("certifi.where", lambda: str(tmp_path / "ca.pem"))
    url = web.host(signed_by(authority)).add("/")
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path / "none"))
    trustme.CA().cert_pem.write_to_path(tmp_path / "system.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    assert check(url, **NO_BROWSER).reason == "tls_error"

    (tmp_path / "system.pem").write_text("")
    assert check(url, **NO_BROWSER).reason is None


def test_the_context_for_macos_takes_the_same_settings(monkeypatch):
    pytest.importorskip("truststore")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setattr("sys.platform", "darwin")

    context = link_context(has_underscore=True)

    assert (type(context).__module__, context.check_hostname) == ("truststore._api", True)
    assert "AES128-SHA" in [cipher["name"] for cipher in context.get_ciphers()]


def test_sign_in_slack_and_webhooks_trust_what_links_do(web, authority, monkeypatch):
    def send_each(host):
        host.fallback = file("application/json", '{"ok": true}')
        monkeypatch.setenv("HOOK", host.url())
        monkeypatch.setenv(api.API_VARIABLE, host.url())
        hook = {"notifications": {"destinations": [{"type": "webhook", "url_env": "HOOK"}]}}
        sender = WebhookSender(job := job_from(hook), None, job.notifications.destinations[0])
        for send in (
            lambda: sender.send(Draft("json", None, {})),
            lambda: api.call("xoxb-1", "auth.test", {}),
            lambda: api.post_to_webhook(host.url(), {}),
            lambda: GoogleSignIn(Google("id", "secret", "", host.url("")), "").start_url(LoginSecrets("", "", "")),
        ):
            with suppress(DeliveryError, BlinkError):
                send()
        return len(host.requests)

    assert send_each(web.host(signed_by(authority))) == 4
    assert send_each(web.host(signed_by(trustme.CA()))) == 0
