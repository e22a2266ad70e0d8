"""E-mail as a destination, against a real SMTP server."""

import threading
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from blink.alerts.credentials import check_destinations
from blink.alerts.delivery import deliver, deliver_to
from blink.alerts.destinations import destinations_of
from blink.errors import BlinkError
from blink.util import mail
from tests.support.alerts import Alerting
from tests.support.chromium import in_chromium
from tests.support.smtp import MailServer, text_of
from tests.support.stores import NOT_FOUND, SITE
from tests.support.web import Answer, file

ADA, BOB = "ada@example.org", "bob@example.org"


def mailing(*to, **options):
    return {"enabled": True, "destinations": [{"type": "email", "to": list(to), **options}]}


@pytest.fixture
def mailed(jobs_root, capsys, smtp):
    made = Alerting(jobs_root, capsys, notifications=mailing(ADA, BOB))
    yield made
    made.store.database.close()


def test_each_run_that_changes_something_sends_one_mail(either_database, mailed, smtp):
    many = [f"/gone-{number}" for number in range(60)]
    mailed.breaks(*many)
    mailed.breaks(*many)
    mailed.breaks("/new", *many[2:])

    expected = ["[site] 60 new broken links", "[site] 1 new broken link, 2 links fixed"]
    assert smtp.subjects(ADA) == smtp.subjects(BOB) == expected
    first, second = smtp.to(ADA)
    for subtype in ("plain", "html"):
        assert "And 10 more links." in text_of(first, subtype)
        assert all(f"{SITE}{path}" in text_of(second, subtype) for path in ("/new", "/gone-0", "/gone-1"))


def test_names_and_links_stay_text(mailed, smtp):
    name = "<b>Café</b>\r\nBcc: eve@example.org =?utf-8?q?=0AX-Evil:_1?="
    mailed.configure(meta={"name": name}, notifications=mailing(ADA))
    mailed.breaks("/a?<i>x")

    [mail] = smtp.mails
    assert (mail["Bcc"], mail["X-Evil"], mail["Subject"][:12]) == (None, None, "[<b>Café</b>")
    assert "<b>Café" not in text_of(mail, "html")
    assert "<i>" not in text_of(mail, "html")


def test_a_refused_address_holds_up_no_other(mailed, smtp):
    smtp.refused[ADA] = "550 No such mailbox"
    mailed.breaks("/a")
    mailed.breaks("/a", "/b")

    assert len(smtp.to(BOB)) == len(smtp.mails) == 2
    assert "550 No such mailbox" in mailed.run("alerts list")[2]


def test_mail_waits_until_the_login_works(mailed, smtp, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("BLINK_SMTP_PASSWORD", "wrong")
        mailed.breaks("/a")
        assert "535" in check_destinations(mailed.job)[0].problem
    assert not smtp.mails

    assert mailed.run("notifications send")[0] == 0
    assert smtp.subjects(ADA) == ["[site] 1 new broken link"]
    assert check_destinations(mailed.job)[0].problem is None


def test_an_untrusted_certificate_gets_no_mail(mailed, smtp, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    status, out, _ = mailed.run("notifications test")
    assert (status, "certificate" in out, smtp.mails) == (1, True, [])


def test_the_digest_comes_once_a_week(either_database, mailed, smtp):
    mailed.configure(notifications=mailing(ADA, after_runs=False))
    mailed.breaks("/a", "/b")
    mailed.breaks("/b", "/c", "/d")
    assert not smtp.mails

    mailed.after(timedelta(days=7))
    mailed.after(timedelta(days=7))
    assert smtp.subjects(ADA) == ["[site] Weekly digest: 3 links still broken"]
    assert "2 links broke and 1 got fixed" in text_of(smtp.mails[0])
    mailed.after(timedelta(days=30))
    assert "0 links broke" in text_of(smtp.mails[1])


def test_a_bad_address_is_named(mailed):
    with pytest.raises(BlinkError, match=r"to\[0\]: expected an e-mail address"):
        mailed.configure(notifications=mailing("ada@example.org, bob@example.org"))


def test_an_assignee_is_told_once(either_database, mailed, smtp):
    mailed.configure()
    mailed.breaks("/a")
    for _ in range(2):
        assert mailed.act("assign", "1", "--to", BOB, "--as", "Ann", "--note", "Yours, I think")[0] == 0

    assert smtp.subjects(BOB) == ["[site] 1 link assigned to you"]
    assert "Assigned by Ann. Yours, I think" in text_of(smtp.mails[0])
    assert f"Assigned to {BOB} by Ann." in mailed.act("show", "1")[1]


def test_rules_assign_by_the_longest_path_and_respect_a_release(either_database, mailed, smtp):
    site = {"/": ["/blog/x", "/blog/news/y", "/a"], "/blog/x": ["/b", "/c"], "/blog/news/y": ["/d"]}
    findings = dict.fromkeys(("/a", "/b", "/c", "/d"), NOT_FOUND)
    mailed.configure(editing={"assign": [{"path": "/blog/", "to": ADA}, {"path": "/blog/news/", "to": BOB}]})
    mailed.crawl(site, findings)
    mailed.act("release", f"{SITE}/c")
    mailed.crawl(site, findings)

    owners = {alert["url"].removeprefix(SITE): alert["owner"] for alert in mailed.json("alerts list")}
    assert owners == {"/a": None, "/b": ADA, "/c": None, "/d": BOB}
    assert smtp.subjects(ADA) == ["[site] 2 links assigned to you"]


def test_an_assignee_whose_address_cannot_be_written_holds_up_no_other(mailed, smtp):
    mailed.configure()
    mailed.breaks("/a")
    for address in ("=?utf-8?q?=0abcc?=@example.org", "zoë@example.org", BOB):
        assert mailed.act("assign", "1", "--to", address)[0] == 0

    assert smtp.subjects(BOB) == ["[site] 1 link assigned to you"]


def in_the_background(mailed):
    """Deliver as `blink serve` does."""
    deliver_to(mailed.job, mailed.store, destinations_of(mailed.job)[0])


def test_mail_that_waited_out_an_outage_survives_a_451(mailed, smtp, clock, monkeypatch):
    mailed.configure(notifications=mailing(ADA))
    with monkeypatch.context() as down:
        down.setattr(mail, "_connect", lambda _: mail.smtplib.SMTP().noop())
        mailed.breaks("/a")
        for _ in range(60):
            clock.sleep(4 * 3600)
            in_the_background(mailed)
    smtp.data_replies = ["451 4.7.1 Try again later"]
    clock.sleep(300)
    for seconds, mails in ((0, 0), (30, 0), (31, 1), (3600, 1)):
        clock.sleep(seconds)
        in_the_background(mailed)
        assert len(smtp.mails) == mails


def test_a_temporary_refusal_is_tried_by_each_run_for_five_days(either_database, mailed, smtp, clock):
    smtp.refused[ADA] = "450 Greylisted"
    mailed.breaks("/a")
    assert len(smtp.to(BOB)) == 1
    for days, said in ((4, "Not yet sent to"), (2, "Refused by"), (6, "")):
        clock.sleep(days * 86400)
        deliver(mailed.job, mailed.store)
        assert mailed.run("alerts list")[2].partition(" email")[0] == said
    assert mailed.rows()["outbox"] == 0


def test_a_permanent_refusal_is_tried_again_only_when_a_person_asks(mailed, smtp, clock):
    smtp.refused[ADA] = "550 Relaying denied"
    mailed.breaks("/a")
    smtp.refused.clear()
    clock.sleep(86400)
    deliver(mailed.job, mailed.store)
    assert not smtp.to(ADA)

    assert mailed.run("notifications send")[:2] == (0, "No message waits.\n")
    assert len(smtp.to(ADA)) == len(smtp.to(BOB)) == 1


def test_a_slow_server_gets_one_copy(mailed, smtp, clock, monkeypatch):
    def scan_for_viruses():
        clock.sleep(9 * 60)
        in_the_background(mailed)  # as a second process would
        threading.Event().wait(1.2)

    monkeypatch.setattr(mail, "_LOGIN_SECONDS", 1)
    mailed.configure(notifications=mailing(ADA))
    smtp.on_data = scan_for_viruses
    mailed.breaks("/a")

    assert (mailed.run("notifications send")[0], len(smtp.mails)) == (0, 1)


def test_a_mail_keeps_its_id_across_tries(mailed, smtp, monkeypatch):
    mailed.configure(notifications=mailing(ADA))
    with monkeypatch.context() as impatient:
        impatient.setattr(mail, "REPLY_SECONDS", 1)
        smtp.on_data = (given_up := threading.Event()).wait
        mailed.breaks("/a")
        given_up.set()
    for links in (["/a"], [], ["/a"]):
        mailed.breaks(*links)

    first, copy, *others = [(each["Message-ID"], each["Date"]) for each in smtp.mails]
    assert first == copy
    assert len({first[0], *(identity for identity, _ in others)}) == 3


@pytest.mark.parametrize(
    ("later", "received"),
    [([BOB], [BOB]), (["cy@example.org"], ["cy@example.org"]), ([ADA, "cy@example.org"], [ADA, "cy@example.org"])],
)
def test_waiting_mail_goes_to_a_successor_and_not_to_who_was_removed(mailed, smtp, monkeypatch, later, received):
    with monkeypatch.context() as down:
        down.setenv("BLINK_SMTP_PASSWORD", "wrong")
        mailed.breaks("/a")
    mailed.configure(notifications=mailing(*later))

    assert mailed.run("notifications send")[0] == 0
    assert [(each["To"], each["Subject"]) for each in smtp.mails] == [
        (to, "[site] 1 new broken link") for to in received
    ]


def test_a_refusal_is_no_longer_shown_once_its_address_is_removed(mailed, smtp):
    smtp.refused[ADA] = "550 No such mailbox"
    mailed.breaks("/a")
    mailed.configure(notifications=mailing(BOB))

    assert mailed.run("alerts list")[2] == ""


def test_a_login_that_is_no_address_needs_a_sender(mailed, monkeypatch):
    monkeypatch.setenv("BLINK_SMTP_USER", "apikey")

    assert "Put one in BLINK_SMTP_FROM" in check_destinations(mailed.job)[0].problem


def test_domains_are_sent_in_punycode(smtp, monkeypatch):
    monkeypatch.setenv("BLINK_SMTP_FROM", "Bücherwurm <links@straße.example>")
    mail.send_mail(mail.read_smtp(), mail.Mail("ada@bücher.example", "Hello", "Text"))

    assert (smtp.mails[0]["To"], smtp.mails[0]["From"]) == (
        "ada@xn--bcher-kva.example",
        "Bücherwurm <links@xn--strae-oqa.example>",
    )


def test_any_port_may_start_with_tls(authority, tmp_path, monkeypatch):
    server = MailServer(authority, tmp_path / "ca.pem", implicit_tls=True)
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    server.controller.start()
    with monkeypatch.context() as impatient, pytest.raises(BlinkError, match="set BLINK_SMTP_IMPLICIT_TLS=1"):
        impatient.setattr(mail, "_LOGIN_SECONDS", 0.1)
        mail.check_login(mail.read_smtp())

    monkeypatch.setenv("BLINK_SMTP_IMPLICIT_TLS", "1")
    mail.send_mail(mail.read_smtp(), mail.Mail(ADA, "Hello", "Text"))
    server.controller.stop()
    assert server.subjects(ADA) == ["Hello"]


def test_an_application_logs_in_with_a_token(mailed, smtp, other, monkeypatch):
    monkeypatch.delenv("BLINK_SMTP_PASSWORD")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("BLINK_SMTP_OAUTH_TOKEN_URL", other.add("/token", Answer(401)))
    assert "gave no token: HTTP 401" in check_destinations(mailed.job)[0].problem
    other.add("/token", file("application/json", '{"access_token": "stale"}'))
    assert "535" in check_destinations(mailed.job)[0].problem

    other.add("/token", file("application/json", '{"access_token": "t0ken"}'))
    mailed.breaks("/a")
    assert len(smtp.mails) == 2


def test_a_refused_address_shows_where_people_look(mailed, smtp, serve):
    smtp.refused[ADA] = "550 No such mailbox"
    mailed.breaks("/a")
    server = serve("--no-scheduler")

    for page in ("", "/alerts", "/settings"):
        assert "550 No such mailbox" in server.get(f"/dashboard/results/site{page}").text


def test_settings_sends_a_test_message(mailed, smtp, serve):
    smtp.refused[BOB] = "550 No such mailbox"
    server = serve("--no-scheduler")

    def visit(page):
        page.goto(server.url("/dashboard/results/site/settings"))
        page.get_by_role("button", name="Send a test message").click()
        expect(page.get_by_text("550 No such mailbox")).to_be_visible()

    assert in_chromium(visit) == []
    assert "This is a test" in smtp.subjects(ADA)[0]
