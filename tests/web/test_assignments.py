"""Assigning alerts on the dashboard, and the Mine list."""

import json

from tests.support.alerts import Alerting
from tests.support.serving import SIGN_IN, until
from tests.support.stores import SITE


def test_an_assignee_is_mailed_and_sees_the_alerts_of_all_sites(jobs_root, capsys, serve, smtp):
    for name in ("one", "two"):
        history = Alerting(jobs_root, capsys, name)
        history.breaks(f"/gone-{name}")
        history.store.database.close()
    server = serve("--no-scheduler", **SIGN_IN, **smtp.variables)
    admin, ada = (
        server.user("admin@example.org", admin=True),
        server.user("ada@example.org", one="solver", two="solver"),
    )
    watcher = server.user("w@example.org", one="watcher")
    assign = "/dashboard/results/one/alerts/1"

    form = admin.get(f"/dashboard/results/one/link?url={SITE}/gone-one").text
    assert ("<option>ada@" in form, "<option>w@" in form) == (True, False)

    seen = form.partition('name="seen" value="')[2].partition('"')[0]

    def outcome(to):
        return admin.get(admin.post(assign, action="assign", to=to, seen=seen).headers["Location"]).text

    assert "is not a user with the solver role" in outcome("w@example.org")
    assert "Assigned 1 alert to ada@example.org." in outcome("ada@example.org")
    assert "Claimed by ada@example.org" in outcome("admin@example.org")  # from a page that showed no owner
    headers = {"X_Csrf_Token": form.partition('name="csrf_token" value="')[2].partition('"')[0]}
    body = json.dumps({"to": "ada@example.org"})
    assert admin.call("POST", "/api/results/jobs/two/alerts/1/assign", body, **headers).status == 200

    until(lambda: len(smtp.to("ada@example.org")) == 2)
    assert all(f"/gone-{name}" in ada.get("/dashboard/mine").text for name in ("one", "two"))
    assert "Nothing is assigned to you" in admin.get("/dashboard/mine").text
    assert [each["job_id"] for each in watcher.json("/api/alerts/mine?owner=ada@example.org")["alerts"]] == ["one"]


def test_an_editor_starts_at_their_own_list_which_owns_up_to_an_invalid_file(watched, serve):
    watched.breaks("/a", "/b")
    watched.act("assign", "1", "--to", "ada@example.org")
    watched.act("assign", "2", "--to", "bob@example.org")
    server = serve("--no-scheduler", **SIGN_IN)
    ada, lead = server.user("ada@example.org", site="solver"), server.user("lead@example.org", site="job_admin")
    watcher = server.user("w@example.org", site="watcher")

    starts = [each.get("/").headers["Location"] for each in (ada, lead, watcher, server)]
    assert starts == ["/dashboard/mine", "/dashboard", "/dashboard", "/dashboard"]
    assert ["bob@example.org" in each.get("/dashboard/mine").text for each in (ada, lead)] == [False, True]

    watched.path.write_text("{")
    page = ada.get("/dashboard/mine").text
    assert ("site.job.json is invalid" in page, "Nothing is assigned" in page) == (True, False)
