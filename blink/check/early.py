"""Imports aiohttp without the 50 ms in which it reads every root certificate, twice.

That is for its default TLS contexts. So whatever uses aiohttp in blink must pass a context of its own.
"""

import os

_VARIABLE = "SSL_CERT_FILE"
_given = os.environ.get(_VARIABLE)

os.environ[_VARIABLE] = os.devnull
try:
    import aiohttp  # noqa: F401
finally:
    if _given is None:
        del os.environ[_VARIABLE]
    else:
        os.environ[_VARIABLE] = _given
