"""Sign in through the site's own form."""

from urllib.parse import urlencode

from blink.download.cookies import Cookies
from blink.download.credentials import PASSWORD_FIELD, USER_FIELD
from blink.download.fetch import BodyLimit, Chain, Fetch
from blink.download.session import Session
from blink.extract.html import HtmlPage
from blink.links.judge import judge
from blink.links.urls import origin_of, resolve, without_fragment


class SignInFailed(Exception):
    """The form could not be loaded or filled in, or the site refused it."""


async def sign_in(session: Session) -> None:
    """Fill in the form with a new jar of cookies, and give the run that jar. A form may ask in several steps."""
    assert session.credentials.form
    (url, values), cookies = session.credentials.form, Cookies()
    page, unsent = await _load(session, url, cookies), set(values)
    while unsent:
        if found := _unnamed_fields(page, unsent):
            values, unsent = values | {name: values[role] for role, name in found.items()}, unsent - found.keys()
            unsent |= set(found.values())
        action, fields = _form_for(page, unsent)
        if not session.credentials.is_own(action):
            raise SignInFailed(f"The form at {page.url} leads to {origin_of(action)}, which is not the site.")
        unsent -= fields.keys()
        body = urlencode({name: values.get(name, value) for name, value in fields.items()}, encoding=page.encoding)
        page = await _load(session, action, cookies, body, page.url)
    if page.asks_for_password and (page.url == action or page.url.partition("?")[0] == url.partition("?")[0]):
        raise SignInFailed(f"The site showed the form at {url} again. Are the values right?")
    session.credentials.site_cookies = cookies


async def _load(session: Session, url: str, cookies: Cookies, body: str | None = None, referer: str = "") -> HtmlPage:
    fetch = Fetch(
        url, BodyLimit.PAGE, obeys_robots=False, is_urgent=True, is_sign_in=True, chain=Chain(site_cookies=cookies)
    )
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Referer": referer, "Origin": origin_of(referer)}
    result = await session.download(
        fetch, **({} if body is None else {"method": "POST", "body": body, "headers": headers})
    )
    # After the form, a redirect may lead anywhere, such as to a page that blink stays out of.
    if (finding := judge(result)).reason and not (body and fetch.chain.redirects):
        raise SignInFailed(f"{url}: {(fetch.hop.refusal or finding).message}")
    return await session.bodies.parse(fetch) or HtmlPage(b"", result.url)


def _unnamed_fields(page: HtmlPage, unsent: set[str]) -> dict[str, str]:
    """Return the names of the fields for the user and the password, if the job does not know them."""
    if PASSWORD_FIELD not in unsent:
        return {}
    for form in page.tree.css("form[method=post i]"):
        passwords = form.css("input[name][type=password i]")
        texts = form.css("input[name]:is(:not([type]), [type=text i], [type=email i], [type=tel i])")
        # A form with two passwords makes an account. One with none may be the first of two steps.
        if len(passwords) == 1 or (len(texts) == 1 and USER_FIELD in unsent and not page.asks_for_password):
            fields = ((USER_FIELD, texts), (PASSWORD_FIELD, passwords))
            return {role: nodes[0].attrs["name"] or "" for role, nodes in fields if nodes and role in unsent}
    raise SignInFailed(f"{page.url} has no sign-in form. If scripts draw it, give the session's Cookie header instead.")


def _form_for(page: HtmlPage, names: set[str]) -> tuple[str, dict[str, str]]:
    """Return the address and the fields of the form that has most of these names, and no other password."""
    from lxml import html

    forms = html.document_fromstring(b"<html>" + page.body, html.HTMLParser(encoding="utf-8")).forms
    form = max(forms, key=lambda each: (len(names & set(each.inputs.keys())), -len(each.inputs)), default=None)
    if form is None or names.isdisjoint(form.inputs.keys()):
        found = sorted({name for each in forms for name in each.xpath(".//input[not(@type='hidden')]/@name")})
        has = f"Its fields are {', '.join(found)}." if found else "If scripts draw the form, use --storage-state."
        raise SignInFailed(f"{page.url} has no form with the field {', '.join(sorted(names))}. {has}")
    buttons = form.xpath(".//input[@type='submit'] | .//button[not(@type) or @type='submit']")
    fields = dict(form.form_values()) | dict.fromkeys(names.intersection(form.inputs.keys()), "")
    fields |= {button.get("name"): button.get("value", "") for button in buttons[:1] if button.get("name")}
    return without_fragment(resolve(form.get("action") or page.url, page.base) or page.url), fields
