"""Which user a Google account signs in as."""

import pytest

from blink.auth import google
from blink.auth.accounts import Accounts, UnprovenEmailError
from blink.auth.google import identity_of
from blink.auth.settings import GOOGLE
from blink.errors import BlinkError
from blink.store.server import users
from tests.support.serving import SECRET, SIGN_IN

ADA = "ada@example.org"


@pytest.fixture
def accounts(jobs_root):
    made = Accounts(jobs_root, SECRET)
    with made.database:
        with made.database.write() as db:
            users.add_user(db, ADA, True), users.add_user(db, "ada@gmail.com", True)
        yield made


@pytest.fixture
def sign_in(accounts):
    """With a valid ID token that has these claims."""

    def sign_in(issuer=GOOGLE, **claims):
        return accounts.with_google(*google.identity_of({"iss": issuer, "sub": "1", "email_verified": True} | claims))

    return sign_in


@pytest.mark.parametrize(
    "claims",
    [{"email": "Ada@Gmail.com"}, {"email": ADA, "hd": "example.org"}, {"email": ADA, "issuer": "https://id.test"}],
)
def test_an_address_that_the_provider_vouches_for_finds_its_user(sign_in, claims):
    assert sign_in(**claims).global_admin


@pytest.mark.parametrize(
    "claims",
    [
        {"email": ADA},
        {"email": ADA, "hd": ""},
        {"email": ADA, "iss": "accounts.google.com"},
        {"email": "newcomer@notgmail.com"},
    ],
)
def test_any_other_address_neither_joins_a_user_nor_makes_one(sign_in, accounts, claims):
    with pytest.raises(UnprovenEmailError):
        sign_in(**claims)

    assert accounts.find(google_id="1") is None


def test_an_account_that_is_joined_stays_so(sign_in):
    joined = sign_in(email=ADA, hd="example.org")

    assert sign_in(email="ada@elsewhere.test").id == joined.id


def test_the_sign_in_page_says_what_to_do(serve):
    page = serve("--no-scheduler", **SIGN_IN).get("/auth/login?error=unproven")

    assert "Use such an account, or a password." in page.text


def test_an_admin_may_vouch_for_another_providers_addresses():
    claims = {"iss": "https://sso.test", "sub": "1", "email": ADA, "email_verified": False}

    with pytest.raises(BlinkError, match="BLINK_GOOGLE_TRUST_ADDRESSES"):
        identity_of(claims)
    assert identity_of(claims, trusts_addresses=True).email == ADA
    with pytest.raises(BlinkError, match=r"not verified\.$"):
        identity_of(claims | {"iss": "https://accounts.google.com"}, trusts_addresses=True)
