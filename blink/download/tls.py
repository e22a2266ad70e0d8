"""Complete a certificate chain as a browser does, by fetching the intermediates that the server left out."""

import asyncio
import base64
import hashlib
import ssl
from contextlib import suppress
from typing import Any, cast

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from blink.control import shared_task
from blink.download.fetch import BodyLimit, Download, Fetch, Hop, ProxyOverride
from blink.links.response import HttpResult
from blink.links.urls import is_web, origin_of, resolve
from blink.util.tls import client_context

_HOSTNAME_MISMATCH = 62  # OpenSSL's code
_MAX_MISSING = 3
_MAX_REMEMBERED = 2000


def no_trust() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


class _NameCheckingConnection(ssl.SSLObject):
    """Checks the host's name after the handshake, and so before any request is sent."""

    def do_handshake(self) -> None:
        from urllib3.util.ssl_match_hostname import CertificateError, match_hostname

        super().do_handshake()
        try:
            match_hostname(cast(Any, self.getpeercert()), self.server_hostname or "")
        except CertificateError:
            refusal = ssl.SSLCertVerificationError(1, "the certificate is for another name")
            refusal.verify_code, refusal.verify_message = _HOSTNAME_MISMATCH, "Hostname mismatch"
            raise refusal from None


def link_context(has_underscore: bool) -> ssl.SSLContext:
    """Return the context for a link's host. OpenSSL lets no wildcard match a name with `_`, and browsers do."""
    context = client_context()
    if has_underscore and type(context) is ssl.SSLContext:  # macOS checks names itself
        context.check_hostname, context.sslobject_class = False, _NameCheckingConnection
    return context


class Certificates:
    """The certificates that hosts have proved, and the chains that blink has completed."""

    def __init__(self, download: Download) -> None:
        self._download = download
        self._completed: dict[str, asyncio.Task[ssl.SSLContext | None]] = {}
        self._verified: dict[str, bytes] = {}

    def record(self, result: HttpResult) -> None:
        """Remember the certificate of a response that came over a verified connection."""
        if result.certificate and len(self._verified) < _MAX_REMEMBERED:
            self._verified[origin_of(result.url)] = result.certificate

    def verified_key(self, url: str) -> str | None:
        """Return the fingerprint, in Chromium's form, of the key with which this host has proved itself."""
        with suppress(KeyError, ValueError):
            key = x509.load_der_x509_certificate(self._verified[origin_of(url)]).public_key()
            digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
            return base64.b64encode(digest).decode()
        return None

    async def complete_chain(self, url: str, proxy: str | None) -> ssl.SSLContext | None:
        """Return the usual trust plus the intermediates that the host's certificate points to, if it points to any."""
        origin = origin_of(url)
        if origin not in self._completed:
            if len(self._completed) > _MAX_REMEMBERED:
                self._completed.clear()
            self._completed[origin] = shared_task(self._fetch_chain(origin, proxy))
        return await asyncio.shield(self._completed[origin])

    async def _fetch_chain(self, origin: str, proxy: str | None) -> ssl.SSLContext | None:
        # The host is not yet trusted, so it gets a probe, which carries no credentials.
        probe = Fetch(origin + "/", proxy_override=ProxyOverride(proxy), is_probe=True, hop=Hop(tls=no_trust()))
        chain: list[x509.Certificate] = []
        with suppress(ValueError, x509.ExtensionNotFound, x509.DuplicateExtension):
            certificate = x509.load_der_x509_certificate((await self._download(probe)).certificate)
            while len(chain) < _MAX_MISSING and (url := _issuer_url(certificate)):
                issuer = await self._download(Fetch(url, BodyLimit.ALL, is_probe=True, max_bytes=100_000))
                certificate = _certificate_in(issuer.body)
                if certificate.issuer == certificate.subject:
                    break  # a root counts only if this machine has it already
                chain.append(certificate)
        if not chain:
            return None
        trust = link_context("_" in origin)
        trust.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN  # what was fetched is a link, never an anchor
        trust.load_verify_locations(cadata=b"".join(link.public_bytes(Encoding.DER) for link in chain))
        return trust


def _issuer_url(certificate: x509.Certificate) -> str | None:
    for entry in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
        if entry.access_method == AuthorityInformationAccessOID.CA_ISSUERS:
            url = resolve(str(entry.access_location.value))
            if url and is_web(url):
                return url
    return None


def _certificate_in(body: bytes) -> x509.Certificate:
    """Read a certificate in any of the forms that authorities publish: DER, PEM or PKCS #7."""
    if body.lstrip().startswith(b"-----"):
        return x509.load_pem_x509_certificate(body)
    with suppress(ValueError):
        return x509.load_der_x509_certificate(body)
    return pkcs7.load_der_pkcs7_certificates(body)[0]
