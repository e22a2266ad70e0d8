"""The one TLS set-up: for links, sign-in, mail, Slack, webhooks and scrapyd."""

import os
import ssl
import sys
from pathlib import Path

# Chromium still offers these, and Python's default list does not.
_OLDER_CIPHERS = "ECDHE-RSA-AES128-SHA:ECDHE-RSA-AES256-SHA:AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA"
_OP_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it from Python 3.12 on


def client_context() -> ssl.SSLContext:
    """Return a context that accepts what a browser does.

    It trusts the system's authorities, or those in SSL_CERT_FILE. On a machine that has none, it trusts Mozilla's.
    """
    context: ssl.SSLContext
    if _uses_keychain():
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        # Here truststore would find the same files, and read them again for each connection: 24 ms of CPU.
        context = ssl.create_default_context()
        if not _has_authorities(context):
            import certifi

            context.load_verify_locations(certifi.where())
    # Python 3.13 sets this flag, which refuses certificates that browsers and curl accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.options |= _OP_LEGACY_SERVER_CONNECT
    usual = (cipher["name"] for cipher in context.get_ciphers())
    context.set_ciphers(":".join(("@SECLEVEL=2", *usual, _OLDER_CIPHERS)))
    return context


def trust_problem() -> str | None:
    """Return what is wrong with the file that SSL_CERT_FILE names, if anything is."""
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.create_default_context(cafile=file)
        except OSError as error:
            return f"SSL_CERT_FILE names {file}, which " + (
                "holds no certificate." if isinstance(error, ssl.SSLError) else "cannot be read."
            )
    return None


def system_has_authorities() -> bool:
    return _uses_keychain() or _has_authorities(ssl.create_default_context())


def _uses_keychain() -> bool:
    return sys.platform == "darwin" and not os.environ.get("SSL_CERT_FILE")


def _has_authorities(context: ssl.SSLContext) -> bool:
    folder = ssl.get_default_verify_paths().capath  # OpenSSL reads from it only when it needs to
    return bool(context.cert_store_stats()["x509"] or (folder and any(Path(folder).glob("????????.[0-9]"))))
