"""Nothing is lost, and nothing is sent twice."""

import hashlib
import hmac
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from blink.alerts.credentials import check_destinations
from blink.alerts.delivery import deliver, deliver_to
from blink.alerts.destinations import destinations_of
from blink.runs.job_store import open_store
from tests.support.slack import BY_WEBHOOK, THREADED, notifications
from tests.support.stores import OK

A = "https://else.test/a"
HOOK = {"type": "webhook", "id": "hook", "secret_env": "BLINK_TEST_HOOK_SECRET"}


def test_a_429_is_waited_out(watched, slack):
    slack.limit_rate(1)
    watched.breaks(A)
    assert (len(slack.messages), len(slack.calls)) == (1, 3)


@pytest.mark.parametrize("error", ["not_in_channel", "internal_error", "token_revoked"])
def test_ok_false_keeps_the_message_and_those_behind_it(watched, slack, error):
    slack.errors = [error, error]
    watched.breaks(A)
    status, _, text = watched.run("notifications send")
    assert (status, f"Not yet sent to slack: 2 messages ({error})" in text) == (1, True)
    assert watched.run("notifications send")[0] == 0
    assert [len(message.replies) for message in slack.messages] == [1]


def test_a_process_without_the_token_leaves_the_message_to_one_that_has_it(watched, slack, monkeypatch):
    with monkeypatch.context() as without:
        without.delenv("BLINK_SLACK_BOT_TOKEN")
        watched.breaks(A)
        assert "missing_env:BLINK_SLACK_BOT_TOKEN" in watched.run("alerts list")[2]
    deliver(watched.job, watched.store)
    assert len(slack.messages) == 1


def test_a_refused_layout_is_sent_as_text(watched, slack):
    slack.errors = ["invalid_blocks"]
    watched.breaks(A)
    assert A in slack.messages[0].text


def test_a_deleted_message_holds_nothing_up(watched, slack):
    watched.breaks(A)
    slack.delete(slack.messages[0])
    watched.check({A: OK})
    assert watched.run("notifications send")[0] == 0


def test_senders_that_share_a_database_send_each_message_once_and_in_order(either_database, watched, slack):
    links = [f"{A}{number}" for number in range(8)]
    slack.down = True
    watched.breaks(*links)
    slack.down = False

    def send(_):
        with open_store(watched.job) as store:
            for _ in range(5):
                deliver(watched.job, store)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(send, range(4)))
    assert [(message.links[0][0], len(message.replies)) for message in slack.messages] == [(url, 1) for url in links]


def test_the_generic_webhook_gets_signed_json_though_slack_is_down(watched, slack, receiver, monkeypatch):
    monkeypatch.setenv(HOOK["secret_env"], "shared")
    watched.configure(notifications=notifications(THREADED, HOOK))
    slack.down = True
    watched.breaks(A)
    watched.act("ignore", A, "--for", "infinite", "--as", "ann")

    opened, ignored = receiver.received
    assert (opened["type"], opened["job"]["id"], opened["alerts"][0]["reason"]) == ("alert.opened", "site", "not_found")
    assert (ignored["alerts"][0]["event"]["actor"], ignored["alerts"][0]["ignore_until"]) == ("ann", "infinite")
    for headers, body in receiver.requests:
        expected = hmac.new(b"shared", headers["X-Blink-Timestamp"].encode() + b"." + body, hashlib.sha256)
        assert headers["X-Blink-Signature"] == f"sha256={expected.hexdigest()}"


@pytest.mark.parametrize(("status", "first"), [(500, "alert.opened"), (302, "alert.opened"), (422, "alert.claimed")])
def test_only_a_message_that_is_itself_refused_is_passed(watched, receiver, status, first):
    watched.configure(notifications=notifications({"type": "webhook"}))
    receiver.statuses = [status]
    watched.breaks(A)
    watched.act("claim", A)
    assert receiver.received[0]["type"] == first


def test_the_test_message_fails_if_it_is_not_sent(watched, slack, monkeypatch):
    watched.configure(notifications=notifications(BY_WEBHOOK))
    assert watched.run("notifications test")[:2] == (0, "slack: sent.\n")
    monkeypatch.setenv("BLINK_SLACK_WEBHOOK_URL", f"{slack.url}/services/mistyped-secret")
    status, out, _ = watched.run("notifications test")
    assert (status, "no_service" in out, "mistyped" in out) == (1, True, False)
    monkeypatch.delenv("BLINK_SLACK_WEBHOOK_URL")
    assert watched.run("notifications test")[0] == 0
    assert slack.calls == ["webhook", "webhook", "chat.postMessage"]
    watched.configure()
    assert watched.run("notifications test")[0] == 1


def test_credentials_are_checked_without_a_message(watched, slack, monkeypatch):
    def problem():
        (check,) = check_destinations(watched.job)
        assert bool(check.problem) == bool(check.remedy)
        return check.problem

    assert problem() is None
    monkeypatch.delenv("BLINK_SLACK_SIGNING_SECRET")
    assert problem() == "missing_env:BLINK_SLACK_SIGNING_SECRET"
    slack.channels = set()
    assert problem() == "not_in_channel"
    slack.scopes = "chat:write"
    assert problem() == "missing_scope:reactions:read"
    monkeypatch.setenv("BLINK_SLACK_BOT_TOKEN", "xoxb-other")
    assert problem() == "invalid_auth"
    watched.configure(notifications=notifications(THREADED | {"bot_token_env": "xoxb-pasted-here"}))
    assert "pasted" not in problem()
    assert not slack.messages


def test_a_channel_name_holds_up_nothing(watched, slack):
    watched.configure(notifications=notifications(THREADED | {"channel_id": "#links"}))
    watched.breaks("/a")
    watched.act("claim", "1", "--as", "Ann")
    watched.breaks("/a", "/b")

    assert len(slack.messages) == 2
    assert "Claimed by Ann" in slack.messages[0].text
    assert watched.run("notifications send")[0] == 0
    assert check_destinations(watched.job)[0].problem == "channel_name"


@pytest.mark.parametrize("error", ["restricted_action_non_threadable_channel", "channel_not_found", "a_new_error"])
def test_a_refused_edit_or_reply_holds_up_no_alert(watched, slack, error):
    slack.refuses = lambda method, body: error if method == "chat.update" or "thread_ts" in body else None
    watched.breaks("/a")
    watched.act("claim", "1")
    watched.breaks("/a", "/b")

    assert len([message for message in slack.messages if message.buttons]) == 2


def test_a_comment_in_the_signing_secret_is_caught(watched, monkeypatch):
    monkeypatch.setenv("BLINK_SLACK_SIGNING_SECRET", "abc123   # from Basic Information")
    assert check_destinations(watched.job)[0].problem == "invalid_env:BLINK_SLACK_SIGNING_SECRET"


def test_slack_gets_a_short_burst_and_then_a_message_a_second(watched, slack, clock):
    times = []
    slack.before_call = lambda: times.append(clock.monotonic())
    started = clock.monotonic()
    watched.breaks(*(f"/gone{number}" for number in range(8)))

    assert len(times) == 16
    assert all(at - started >= count - 5 for count, at in enumerate(times, 1))


def test_a_wait_that_a_wrong_clock_set_is_over(watched, slack, clock):
    clock.error, slack.down = timedelta(days=30), True
    watched.breaks(A)
    clock.error, slack.down = timedelta(), False

    deliver_to(watched.job, watched.store, destinations_of(watched.job)[0])
    assert len(slack.messages) == 1


@pytest.mark.parametrize("destination", [{"type": "webhook"}, THREADED], ids=["webhook", "slack"])
def test_a_destination_that_is_added_later_hears_of_changes_to_older_alerts(watched, slack, receiver, destination):
    watched.configure()
    watched.breaks("/a", "/b", "/c", "/d")
    watched.configure(notifications=notifications(destination))
    for verb, number in (("claim", "1"), ("hold", "2"), ("ignore", "3")):
        watched.act(verb, number, "--as", "Ann")
    watched.breaks("/a", "/b")

    if destination is THREADED:
        said = [message.text.split()[0] for message in slack.messages]
        assert said == ["Claimed", "Put", "Ignored", "Resolved.", ":bust_in_silhouette:"]
    else:
        kinds = [(message["type"], len(message["alerts"])) for message in receiver.received]
        assert kinds == [(f"alert.{kind}", 1) for kind in ("claimed", "on_hold", "ignored", "resolved", "opened")]
