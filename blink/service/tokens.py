"""Bearer tokens, checked against a public key or a published key set."""

import asyncio
import json
import logging
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import ECKey, KeySet, RSAKey

from blink.errors import BlinkError
from blink.service.downloads import download
from blink.service.settings import Settings

logger = logging.getLogger(__name__)

_ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
_REFRESH_SECONDS = 3600


class Tokens:
    """Validates JWT bearer tokens."""

    def __init__(self, settings: Settings) -> None:
        self._url, algorithm = settings["jwksUrl"], settings["signingAlgorithm"].upper()
        if algorithm not in _ALGORITHMS:
            raise BlinkError(f"signingAlgorithm: expected one of {', '.join(_ALGORITHMS)}, not {algorithm}.")
        self._audience, self._issuer = settings["jwtAudience"], settings["jwtIssuer"]
        self._algorithms = _ALGORITHMS if self._url else [algorithm]
        self._keys = self._fetch_keys() if self._url else _key_in(Path(settings["pubKeyFile"]), algorithm)

    def accepts(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        try:
            claims = jwt.decode(token.strip(), self._keys, self._algorithms).claims
            jwt.JWTClaimsRegistry(exp={"essential": True}).validate(claims)
        except (JoseError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
            return False
        return scheme.lower() == "bearer" and self._is_for_us(claims)

    def _is_for_us(self, claims: dict[str, Any]) -> bool:
        """Check the issuer and the audience. By RFC 7519, a token that names only other audiences is refused."""
        if self._issuer and claims.get("iss") != self._issuer:
            return False
        named = claims.get("aud")
        if not self._audience:
            return not named
        return self._audience in (named if isinstance(named, list) else [named])

    async def keep_fresh(self) -> None:
        while self._url:
            await asyncio.sleep(_REFRESH_SECONDS)
            try:
                self._keys = await asyncio.to_thread(self._fetch_keys)
            except BlinkError as error:
                logger.warning("%s The keys from before stay in use.", error)

    def _fetch_keys(self) -> KeySet:
        try:
            return KeySet.import_key_set(json.loads(download("jwksUrl", self._url)))
        except (JoseError, ValueError, TypeError, LookupError):
            raise BlinkError("jwksUrl: the response is not a JSON Web Key Set.") from None


def _key_in(file: Path, algorithm: str) -> RSAKey | ECKey:
    try:
        pem = file.read_bytes()
        if b"BEGIN CERTIFICATE" in pem:
            key = x509.load_pem_x509_certificate(pem).public_key()
            pem = key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
        return ECKey.import_key(pem) if algorithm.startswith("ES") else RSAKey.import_key(pem)
    except OSError as error:
        raise BlinkError(f"pubKeyFile: cannot read {file}: {error.strerror}.") from None
    except (JoseError, ValueError, TypeError):
        raise BlinkError(f"pubKeyFile: {file} holds no PEM key or certificate for {algorithm}.") from None
