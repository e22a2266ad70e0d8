"""Set up the server's mail, and send a test."""

import logging
import re

from blink.auth.accounts import validate_email
from blink.auth.settings import PUBLIC_URL
from blink.errors import BlinkError
from blink.job.formats import check_network_or_host
from blink.job.merge import merge
from blink.job.paths import server_dir
from blink.util.environment import text
from blink.util.mail import PORTS, Mail, SavedMail, read_saved_mail, save_mail, send_mail
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.routing import Access, Response, Routes, redirect
from blink.web.settings_form import shown_in

logger = logging.getLogger(__name__)

routes = Routes()

_MAIL = "/dashboard/admin/mail"


def _saved(ctx: RequestContext) -> SavedMail:
    ctx.viewer.must_administer()
    return read_saved_mail(server_dir(ctx.server.options.jobs_root))


def _shown(saved: SavedMail) -> dict[str, str]:
    return {name: value for name, value in saved._asdict().items() if name != "password"}


def _page(ctx: RequestContext, changes: dict[str, str], mistakes: dict[str, str], status: int = 200) -> Response:
    saved = _saved(ctx)
    fixed = {"mail": bool(text("BLINK_SMTP_HOST")), "address": bool(text("BLINK_PUBLIC_BASE_URL"))}
    shown, about = _shown(saved), {"has_password": bool(saved.password), "by_variables": fixed}
    return ctx.page("mail.html", status, saved=shown, values=shown | changes, mistakes=mistakes, **about)


@routes.get(_MAIL, Access.GLOBAL_ADMIN)
def mail_settings(ctx: RequestContext) -> Response:
    return _page(ctx, {}, {})


@routes.post(_MAIL, Access.GLOBAL_ADMIN)
def save(ctx: RequestContext) -> Response:
    with ctx.server.mail_lock:
        saved = _saved(ctx)
        seen = shown_in(ctx, _shown(saved))
        changes, clashes = merge(seen, {name: ctx.form.get(name, "").strip() for name in seen}, _shown(saved))
        new = saved._replace(**changes)
        # A stored password goes to no other server or account than the one that it was given for.
        is_same = (new.host, new.port, new.user, new.security) == (saved.host, saved.port, saved.user, saved.security)
        new = new._replace(password=ctx.form.get("password") or (saved.password if is_same else ""))
        mistakes = {name: f"Someone else has changed this to “{value}” meanwhile." for name, value in clashes.items()}
        if mistakes or (mistakes := _mistakes_in(new)):
            return _page(ctx, changes, mistakes, 409 if clashes else 400)
        save_mail(server_dir(ctx.server.options.jobs_root), new)
        ctx.server.read_mail_settings()
    logger.info("%s changed the mail settings.", ctx.actor.name)
    ctx.server.alerts.wake()
    ctx.flash(Flash("Saved."))
    return redirect(ctx.url(_MAIL))


def _mistakes_in(mail: SavedMail) -> dict[str, str]:
    found = {}
    if mail.public_url and not PUBLIC_URL.fullmatch(mail.public_url):
        found["public_url"] = "Give an address such as https://blink.example.org."
    if not mail.host:
        return found
    try:
        check_network_or_host(mail.host)
    except ValueError:
        found["host"] = "Give a host name such as smtp.example.org."
    if mail.host.count(":") == 1 or "/" in mail.host:
        found["host"] = "Give only the host's name here, and the port below."
    if mail.port and not (re.fullmatch("[0-9]{1,5}", mail.port) and 0 < int(mail.port) < 2**16):
        found["port"] = "Give a number such as 587."
    if mail.security not in PORTS:
        found["security"] = "Choose one of these."
    if "@" not in (mail.sender or mail.user):
        found["sender"] = "Give the e-mail address that mail comes from."
    if mail.user and not mail.password:
        found["password"] = "Give the password for this server and user."
    return found


@routes.post(f"{_MAIL}/test", Access.GLOBAL_ADMIN)
def send_test(ctx: RequestContext) -> Response:
    ctx.viewer.must_administer()
    settings = ctx.server.sign_in
    body = f"Mail from blink works. Its dashboard is at {settings.public_url}/dashboard\n"
    try:
        if not settings.smtp:
            raise BlinkError("save a mail server first.")
        send_mail(settings.smtp, Mail(to := validate_email(ctx.form.get("to", "")), "A test from blink", body))
    except BlinkError as error:
        return _page(ctx, {}, {"to": f"Not sent: {error}"}, 400)
    ctx.flash(Flash(f"A test was sent to {to}."))
    return redirect(ctx.url(_MAIL))
