"""Signing in with Google or another OpenID Connect provider: the code flow, with state, nonce and PKCE."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from requests.adapters import HTTPAdapter

from blink.auth.accounts import signature
from blink.auth.settings import GOOGLE, Google
from blink.errors import BlinkError
from blink.util.tls import client_context

_TIMEOUT_SECONDS = 10
_LEEWAY_SECONDS = 60
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512")
_AUTH_METHODS = ("client_secret_basic", "client_secret_post")
_GOOGLE_ISSUERS = (GOOGLE, GOOGLE.removeprefix("https://"))
_EMAIL_CLAIMS = ("email", "email_verified")
_HOW_TO_VERIFY = (
    " With Entra ID, add the xms_edov claim. If users cannot choose their own address at this provider,"
    " set BLINK_GOOGLE_TRUST_ADDRESSES=1."
)


class LoginSecrets(NamedTuple):
    """The one-time values of one sign-in."""

    state: str
    nonce: str
    verifier: str

    @classmethod
    def of(cls, secret: str, seed: str) -> "LoginSecrets":
        """Derive the values from a seed. The browser keeps it in a cookie, so the server stores nothing."""
        return cls(*(signature(secret, name, seed) for name in cls._fields))


class Identity(NamedTuple):
    google_id: str
    email: str
    owns_email: bool  # the provider vouches that the address is this account's today


class _TlsAdapter(HTTPAdapter):
    """Makes requests use blink's TLS set-up, in place of its own list of authorities."""

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        return super().build_connection_pool_key_attributes(request, True, cert)[0], {"ssl_context": client_context()}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        pass


class GoogleSignIn:
    """The client of an OpenID Connect provider, which is Google by default. Its methods block."""

    def __init__(self, settings: Google, public_url: str) -> None:
        self._settings, self._redirect_uri = settings, f"{public_url}/auth/google/callback"

    def start_url(self, attempt: LoginSecrets) -> str:
        more = {"nonce": attempt.nonce}
        if self._settings.issuer == GOOGLE:  # other providers may refuse this prompt
            more["prompt"] = "select_account"
        if self._settings.hosted_domain:
            more["hd"] = self._settings.hosted_domain
        endpoint = self._provider["authorization_endpoint"]
        with self._session() as session:
            return str(session.create_authorization_url(endpoint, attempt.state, attempt.verifier, **more)[0])

    def identify(self, code: str, attempt: LoginSecrets) -> Identity:
        """Redeem a code, and return who signed in. Raises `BlinkError` with the provider's explanation."""
        with _explained("the provider did not accept the code"):
            token = self._redeem(code, attempt)
        with _explained("the ID token was refused"):
            claims = self._id_claims(token, attempt)
        if any(name not in claims for name in _EMAIL_CLAIMS) and not claims.get("xms_edov"):
            with _explained("the user's details could not be read"):
                claims |= self._email_claims(token, claims["sub"])
        return identity_of(claims, self._settings.trusts_addresses)

    @cached_property
    def _provider(self) -> dict[str, Any]:
        issuer = self._settings.issuer
        with _explained(f"{issuer} does not describe an OpenID provider"):
            found = _get_json(f"{issuer}/.well-known/openid-configuration")
            for name in ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri"):
                if not isinstance(found.get(name), str):
                    raise ValueError(f"it names no {name}")
        if found["issuer"].rstrip("/") != issuer:
            raise BlinkError(f"the provider calls itself {found['issuer']}. Put that in BLINK_GOOGLE_ISSUER.")
        return found

    def _session(self, auth_method: str | None = None) -> Any:
        session = OAuth2Session(
            self._settings.client_id,
            self._settings.client_secret,
            auth_method,
            scope="openid email profile",
            redirect_uri=self._redirect_uri,
            code_challenge_method="S256",
            default_timeout=_TIMEOUT_SECONDS,
        )
        session.mount("https://", _TlsAdapter())
        return session

    def _redeem(self, code: str, attempt: LoginSecrets) -> dict[str, Any]:
        """Try each way to send the secret, since a provider may support both and allow a client only one."""

        def fetch(auth_method: str) -> dict[str, Any]:
            with self._session(auth_method) as session:
                endpoint, grant = self._provider["token_endpoint"], "authorization_code"
                return dict(session.fetch_token(endpoint, grant_type=grant, code=code, code_verifier=attempt.verifier))

        supported = self._provider.get("token_endpoint_auth_methods_supported") or _AUTH_METHODS
        first, second = sorted(_AUTH_METHODS, key=lambda method: method not in supported)
        try:
            return fetch(first)
        except AuthlibBaseError as error:
            if error.error not in ("invalid_client", "unauthorized_client", "access_denied"):
                raise
            return fetch(second)

    def _id_claims(self, token: dict[str, Any], attempt: LoginSecrets) -> dict[str, Any]:
        settings, issuer = self._settings, self._provider["issuer"]
        wanted: dict[str, Any] = {
            "iss": {"essential": True, "values": list(_GOOGLE_ISSUERS) if issuer == GOOGLE else [issuer]},
            "aud": {"essential": True, "value": settings.client_id},
            "nonce": {"essential": True, "value": attempt.nonce},
        }
        if settings.hosted_domain:
            wanted["hd"] = {"essential": True, "value": settings.hosted_domain}
        keys: Any = _get_json(self._provider["jwks_uri"])
        decoded = jwt.decode(token["id_token"], KeySet.import_key_set(keys), _ALGORITHMS)
        request = {"nonce": attempt.nonce, "client_id": settings.client_id, "access_token": token.get("access_token")}
        CodeIDToken(decoded.claims, decoded.header, wanted, request).validate(leeway=_LEEWAY_SECONDS)
        return decoded.claims

    def _email_claims(self, token: dict[str, Any], subject: str) -> dict[str, Any]:
        """Request the address from UserInfo, where the standard puts it in this flow."""
        if not (endpoint := self._provider.get("userinfo_endpoint")):
            return {}
        details = _get_json(endpoint, {"Authorization": f"Bearer {token['access_token']}"})
        if details.get("sub") != subject:
            raise ValueError("they are another account's")
        return {name: details.get(name) for name in _EMAIL_CLAIMS} if details.get("email") else {}


def identity_of(claims: dict[str, Any], trusts_addresses: bool = False) -> Identity:
    """Return the account that validated claims describe, if its address is verified or the admin vouches for it."""
    if not claims.get("email"):
        raise BlinkError("the provider gave no e-mail address.")
    # Entra ID sends no `email_verified`, but can say that the domain's owner is verified.
    is_verified = claims.get("email_verified", claims.get("xms_edov")) in (True, "true", "1")
    is_google = claims["iss"] in _GOOGLE_ISSUERS
    if not is_verified and (is_google or not trusts_addresses):
        raise BlinkError("the account's e-mail address is not verified." + ("" if is_google else _HOW_TO_VERIFY))
    return Identity(str(claims["sub"]), str(claims["email"]), _owns_email(claims))


def _owns_email(claims: dict[str, Any]) -> bool:
    """Return whether the provider vouches that the account owns its address today.

    Google hosts Gmail and Workspace mailboxes. Any other it verified once, and that may have changed hands since.
    Another provider is the admin's own choice, and has no claim but `email_verified` to go by.
    """
    if claims["iss"] not in _GOOGLE_ISSUERS:
        return True
    return str(claims["email"]).lower().endswith("@gmail.com") or bool(claims.get("hd"))


def _get_json(url: str, headers: dict[str, str] | None = None) -> dict[str, Any]:
    with requests.Session() as session:
        session.mount("https://", _TlsAdapter())
        response = session.get(url, headers=headers, timeout=_TIMEOUT_SECONDS)
    response.raise_for_status()
    return dict(response.json())


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (AuthlibBaseError, JoseError, OSError, KeyError, TypeError, ValueError) as error:
        raise BlinkError(f"{what}: {str(error)[:500]}") from None
