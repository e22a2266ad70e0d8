import json
import time
from html import escape
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blink.links.redact import has_secret, is_redacted, redact, redact_bytes, successors, without_tags

KEY = "Zq81xK0vTm42LpWd77"

# `@@` marks where the secret stands.
URLS = [
    "https://@@@a.test/x",
    "ftp://@@@a.test/",
    "https://a.test/?access_token=@@",
    "https://a.test/?a=1&api_key=@@&b=2#part",
    "https://a.test/?apiKey=@@&client_secret=@@",
    "https://a.test/f?X-Amz-Credential=@@&X-Amz-Date=20270101&X-Amz-Security-Token=@@&X-Amz-Signature=@@",
    "https://a.test/f?AWSAccessKeyId=@@&Expires=1&Signature=@@",
    "https://a.test/f?sv=2024&sig=@@",
    "https://a.test/map?key=@@",
    "https://a.test/?PASSWORD=@@",
    "https://a.test/?user%5Bpassword%5D=@@",
    "https://a.test/?session-id=@@",
    "https://a.test/cb#access_token=@@&token_type=bearer",
    "https://a.test/#/cb?id_token=@@",
    "https://a.test/reset/@@",
    "https://a.test/accounts/reset/MQ/@@/?lang=en",
    "https://a.test/Account/ResetPassword/@@#form",
    "https://a.test/verify-email/@@",
    "https://a.test/api/webhooks/1234567/@@",
    "https://a.test/out?to=https://b.test/?token=@@&x=1",
]
SPELLINGS = {
    "plain": lambda url: url,
    "in a sentence": lambda url: f"It leads to {url}, which is gone (see {url}). Sorry",
    "in HTML": lambda url: f'<a href="{escape(url)}">{escape(url)}</a>',
    "in strict HTML": lambda url: escape(url).replace("=", "&#x3D;"),
    "in JSON": lambda url: json.dumps([url, 1]).replace("/", "\\/").replace("&", "\\u0026").replace("=", "\\u003d"),
    "in a parameter": lambda url: f"https://c.test/login?next={quote(url, safe='*')}&lang=en",
    "in two parameters": lambda url: f"/a?to={quote('/b?to=' + quote(url, safe='*') + '&n=1', safe='*')}&m=2",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_only_the_secret_is_hidden(spelling):
    spell = SPELLINGS[spelling]

    for url in URLS:
        assert without_tags(redact(spell(url.replace("@@", KEY)))) == spell(url.replace("@@", "***"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://ann:p@ss'w0rd@a.test/@ann", "https://***@a.test/@ann"),
        ("https://ann:pa/ss#1@a.test/", "https://***@a.test/"),
        ('<img src="//ann:pw@a.test/">', '<img src="//***@a.test/">'),
        ("/cart;jsessionid=AB12?item=3", "/cart;jsessionid=***?item=3"),
        ("?token=7|a%26b/c+d==&x=1", "?token=***&x=1"),
        ("?token=a&#43;b&#38;x=1", "?token=***&#38;x=1"),
        ("The page has no anchor named access_token=abc. Try", "The page has no anchor named access_token=***. Try"),
    ],
)
def test_odd_secrets(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://a.test/?key=colour&code=DE&sid=12345&session=opening-talk-of-2027",
        "https://a.test/?token_type=bearer&tokens=3&password_hint=pet&signature_version=4",
        f"https://a.test/?monkey={KEY}&zipcode={KEY}&id={KEY}&pageToken={KEY}",
        "https://a.test/?reset_password=1&show_signature=false&token=&q=token",
        "https://a.test/docs/token=abc/password",
        "https://a.test/@ann/post?by=ann@b.test#ann@b.test",
        "https://a.test:8080/npm/pkg@1.2/logo@2x.png",
        "http://[::1]:80/@ann",
        "https://a.test?from=ann@b.test",
        "https://a.test//x@y",
        "file:///ann@home/a.md",
        "mailto:ann@b.test?subject=Key",
        "See https://a.test or write to ann@b.test",
        "https://a.test/?to=https%3A%2F%2Fb.test%2F%40ann&by=ann%40b.test",
        "https://a.test/?to=https%3A%2F%2Fb.test&by=ann%40b.test",
        "https://a.test/?q=***",
        "https://a.test/product?code=AB12CD34EF56GH04",
        "https://a.test/password/how-to-choose-a-good-one-in-2027",
        "https://a.test/reset/router/RT2027AX86UPRO5G77",
        "https://a.test/ann/password-hash/commit/9f8e7d6c5b4a39281706f5e4d3c2b1a0",
        "https://a.test/presets/9f8e7d6c5b4a39281706f5e4d3c2b1a0",
        "https://a.test/magic/9f8e7d6c5b4a39281706f5e4d3c2b1a0.png",
        "https://a.test/token/0x9f8e7d6c5b4a39281706f5e4d3c2b1a0",
        "https://a.test/docs/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
        '<input data-token="abc" name=password> sorted(rows, key=len)',
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert (redact(text), has_secret(text)) == (text, False)


@pytest.mark.parametrize("url", URLS)
def test_a_redacted_url_is_told_from_one_in_clear(url):
    clear = url.replace("@@", KEY)

    assert (is_redacted(clear), is_redacted(redact(clear))) == (False, True)
    assert has_secret(clear)


PIECES = [
    "/reset/",
    "https://",
    "a",
    "?",
    "&",
    "#",
    "token",
    "key",
    "=",
    "%3D",
    "%26",
    "@",
    ":",
    "/",
    " ",
    ".",
    "\\",
    '"',
    KEY,
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_redacted_json_is_still_json(text):
    assert json.loads(redact(json.dumps([text, "end"])))[1] == "end"


@given(st.lists(st.sampled_from([*PIECES, *(url.replace("@@", KEY) for url in URLS)]), max_size=6).map("".join))
def test_a_long_text_loses_the_same_secrets_as_a_short_one(text):
    filler = "bees é " * 1000

    for spelt in (
        text,
        text.upper(),
        quote(text, ""),
        quote(quote(text, ""), ""),
        json.dumps(text).replace("/", r"\/"),
    ):
        assert redact(f"{filler}{spelt}") == filler + redact(spelt)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_mask_stays_as_it_is(text):
    masked = redact(f"https://a.test/reset/{KEY}?ticket={KEY}")

    assert redact(f"{masked} {text}").startswith(masked)


@pytest.mark.parametrize("url", ["/p?code=@@", "/p?key=@@", "/p?token=@@", "/p?share_token=@@", "/invite/@@"])
def test_values_that_may_name_a_page_stay_apart(url):
    shown = {redact(url.replace("@@", f"{number:03}{KEY}")) for number in range(1000)}

    assert len(shown) == 1000
    assert all(f"***{KEY[-4:]}~" in each and KEY[:-4] not in each for each in shown)


@pytest.mark.parametrize("url", ["/p?X-Amz-Signature=@@", "/p?access_token=@@", "/p;jsessionid=@@", "/p?password=@@"])
def test_values_that_only_say_who_asks_make_no_other_link(url):
    assert redact(url.replace("@@", KEY)) == url.replace("@@", "***")


def test_a_secret_that_could_be_guessed_gets_no_hash():
    assert redact("/p?token=hunter2") == "/p?token=***"


def test_a_renewed_token_is_paired_with_the_old_one():
    old, new, other = (redact(f"/{page}?token={KEY}{day}&n=1") for page, day in (("a", 1), ("a", 2), ("b", 2)))

    assert successors([old, "/c?code=***", "/d"], [other, new, "/c?code=AB12", "/d2"]) == {
        old: new,
        "/c?code=***": "/c?code=AB12",
    }


def test_other_bytes_of_a_page_are_kept():
    assert redact_bytes(b"\xff caf\xe9 ?token=\xc3\xa0b \x85") == b"\xff caf\xe9 ?token=*** \x85"


@pytest.mark.parametrize(
    "piece", ["?key=", "://a:", "//a", "%2F%2F", "&token=", "%25", "?key=a-", "/reset", "/reset/A", ";jsessionid=?"]
)
def test_repetitive_text_takes_no_quadratic_time(piece):
    started = time.process_time()

    redact(piece * 30_000 + " @ %40")

    assert time.process_time() - started < 3
