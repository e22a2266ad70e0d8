import json
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import blink
from blink.errors import BlinkError
from blink.job import paths
from blink.job.defaults import installed_defaults, job_schema
from blink.job.load import find_job, job_from, list_jobs, load_job, merged_settings, validated_job
from blink.job.notes import notes_on
from blink.job.schema import key, schema_of
from blink.job.validation import mistakes

SITE = {"target": {"base_url": "https://Bücher.example:8443/docs/"}}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.delenv("BLINK_JOBS_ROOT", raising=False)

    def write(settings, slug="docs", encoding="utf-8"):
        path = tmp_path / f"{slug}.job.json"
        path.write_text(settings if isinstance(settings, str) else json.dumps(settings), encoding)
        return path

    return write


def test_a_base_url_is_a_whole_job(write, tmp_path):
    job = load_job(write(SITE))

    assert (job.meta.job_id, job.meta.name, job.slug) == ("docs", "docs", "docs")
    assert job.target.allowed_domains == ("xn--bcher-kva.example:8443",)
    assert f"blink/{blink.__version__}" in job.crawl.user_agent
    assert paths.db_path(job) == tmp_path / "data/docs/db/docs.sqlite3"


def test_the_model_mirrors_the_settings(write):
    lists = {
        "link_check": {"hosts": [{"match": "*"}], "remap": [{"from_prefix": "a", "to_prefix": "b"}]},
        "notifications": {"destinations": [{"type": "slack"}, {"type": "webhook"}]},
    }
    path = write(SITE | lists)
    model = {
        name: value
        for name, value in asdict(load_job(path)).items()
        if name not in ("path", "slug", "root", "site_is_trusted")
    }

    assert json.loads(json.dumps(model)) == merged_settings(find_job(path))
    assert validated_job(merged_settings(find_job(path)), "shown").crawl == load_job(path).crawl


def test_the_schema_is_valid_and_describes_every_key():
    def undescribed(node):
        if isinstance(node, dict):
            yield from (key for key, rule in node.get("properties", {}).items() if "description" not in rule)
            for child in (*node.get("properties", {}).values(), node.get("items"), node.get("then")):
                yield from undescribed(child)
            for case in node.get("allOf", []):
                yield from undescribed(case)

    Draft202012Validator.check_schema(job_schema())
    assert list(undescribed(job_schema())) == []


def test_the_defaults_are_valid():
    assert mistakes(installed_defaults()) == []


def test_a_key_is_declared_once():
    @dataclass
    class Section:
        """A section."""

        tries: int | None = key("How often.", 2, minimum=1)

    assert schema_of(Section)["properties"] == {
        "tries": {"description": "How often.", "type": ["integer", "null"], "minimum": 1, "default": 2}
    }


def test_each_layer_lies_over_the_last(write):
    write({"crawl": {"concurrency": 2, "max_depth": 3, "ignore": {"path_contains": ["/a"]}}}, "_default")
    path = write(SITE | {"crawl": {"max_depth": None, "retry_count": 5.0, "ignore": {"url_schemes": ["tel"]}}})

    crawl = load_job(path, overrides={"crawl": {"max_pages_per_run": 7}}).crawl

    assert (crawl.concurrency, crawl.max_depth, crawl.max_pages_per_run) == (2, None, 7)
    assert (crawl.ignore.path_contains, crawl.ignore.url_schemes) == (("/a",), ("tel",))
    assert list(range(crawl.retry_count)) == [0, 1, 2, 3, 4]


def test_a_mistake_in_the_shared_defaults_names_that_file(write):
    write({"crawl": {"concurrency": 0}}, "_default")

    with pytest.raises(BlinkError, match=r"_default.job.json is not valid:\n- crawl.concurrency"):
        load_job(write(SITE))


def test_a_job_is_found_by_slug_or_id(write, tmp_path, monkeypatch):
    path = write(SITE | {"meta": {"job_id": "handbook"}})
    monkeypatch.setenv("BLINK_JOBS_ROOT", str(tmp_path))

    assert load_job("docs").path == load_job("handbook").path == path
    with pytest.raises(BlinkError, match="Did you mean handbook"):
        load_job("handbok")


def test_the_id_comes_from_the_file_name_in_any_case(write, tmp_path):
    assert load_job(write(SITE).rename(tmp_path / "My Site.JOB.JSON")).meta.job_id == "my-site"


def test_a_listing_sets_bad_files_and_second_owners_of_an_id_aside(write, tmp_path):
    write(SITE)
    write(SITE | {"meta": {"job_id": "docs"}}, "twin")
    write("{", "torn")

    jobs, invalid = list_jobs(tmp_path)

    assert [job.slug for job in jobs.values()] == ["docs"]
    assert {path.name for path in invalid} == {"twin.job.json", "torn.job.json"}


def test_relative_paths_start_at_the_job_file(write, tmp_path):
    assert load_job(write(SITE | {"traffic": {"file": "views.csv"}})).traffic.file == str(tmp_path / "views.csv")


def test_a_written_destination_is_on_and_gets_defaults(write):
    [slack] = load_job(
        write(SITE | {"notifications": {"destinations": [{"type": "slack"}]}})
    ).notifications.destinations

    assert (slack.id, slack.enabled, slack.lifecycle.on_hold_max_days) == ("slack-1", True, 90)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them(write, encoding):
    text = json.dumps(SITE | {"meta": {"name": "Bücher"}}, indent=2, ensure_ascii=False).replace("\n", "\r\n")

    assert load_job(write(text, encoding=encoding)).meta.name == "Bücher"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"crawl": {"max_depht": 1}}, "crawl.max_depht: is not a setting. Did you mean max_depth?"),
        ({"base_url": "x"}, "Did you mean target.base_url?"),
        ({"target": {}}, "target.base_url: is required."),
        ({"target": {"base_url": "example.org"}}, "expected a URL that starts with http://"),
        ({"crawl": {"concurrency": "8"}}, 'crawl.concurrency: expected a whole number or null, not "8".'),
        ({"crawl": {"render_mode": "allways"}}, "Did you mean always?"),
        ({"link_check": {"exclude": ["ok", "("]}}, "link_check.exclude[1]: expected a regular expression"),
        ({"link_check": {"allow_addresses": ["10.0.0.0/40"]}}, "such as 10.0.0.0/8"),
        ({"link_check": {"hosts": [{}]}}, "link_check.hosts[0].match: is required."),
        ({"schedule": None}, "schedule: expected an object, not null."),
        ({"schedule": {"timezone": "Europe"}}, "expected an IANA time zone"),
        ({"schedule": {"crawl": {"expression": "1w"}}}, "schedule.crawl.expression: expected an interval"),
        ({"schedule": {"crawl": {"mode": "cron", "expression": "61 * * * *"}}}, "bad minute"),
        ({"notifications": {"destinations": [{"type": "webhook", "url": ""}]}}, "Did you mean url_env?"),
        ('{"crawl": {}, "crawl": {}}', 'the key "crawl" appears twice'),
        ('{\n"crawl": {},\n}', "remove the comma"),
        ('{\n\n"crawl" 1}', "line 3, column 9"),
        ('{"a": NaN}', "NaN is not a JSON number"),
        ("[]", "must hold one object"),
        pytest.param('{"a":' * 200 + "1" + "}" * 200, "nested more than", id="deep"),
    ],
)
def test_a_mistake_says_where_and_what(write, settings, message):
    with pytest.raises(BlinkError) as raised:
        load_job(write(settings if isinstance(settings, str) else SITE | settings))

    assert "docs.job.json" in str(raised.value)
    assert message in str(raised.value)


def test_a_password_in_the_wrong_place_is_not_repeated():
    with pytest.raises(BlinkError, match="not its value") as raised:
        validated_job({"target": {"base_url": "ftp://me:secret@x/", "auth": {"basic_env": "me:secret"}}}, "form")

    assert "secret" not in str(raised.value)


def test_a_job_from_flags_needs_no_site():
    job = job_from({})

    assert (job.path, job.target.base_url, job.target.allowed_domains) == (None, "", ())


def test_a_job_is_made_from_a_zipped_package_without_jsonschema(tmp_path):
    package = Path(blink.__file__).parent
    egg = shutil.make_archive(str(tmp_path / "egg"), "zip", package.parent, package.name)
    code = (
        f"import sys; sys.path.insert(0, {egg!r}); from blink.job import load;"
        "print(load.job_from({}).crawl.concurrency, '.zip' in load.__file__, 'jsonschema' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "None True False\n"


def test_keys_that_do_nothing_stay_valid_and_are_noted(write):
    old = {
        "link_check": {"consecutive_failures_before_alert": 3, "target_url_policy": {"source": "external_raw"}},
        "notifications": {"destinations": [{"type": "slack", "capabilities": {"supports_threads": True}}]},
        "features": {"ref_counters": ["ref"], "netlocs_counted": []},
    }

    job = load_job(write(SITE | old))

    assert job == load_job(write(SITE | {"notifications": {"destinations": [{"type": "slack"}]}}))
    assert {note.partition(":")[0] for note in notes_on(job, old)} == {
        "link_check.consecutive_failures_before_alert",
        "link_check.target_url_policy.source",
        "notifications.destinations[0].capabilities",
        "features",
    }
