import subprocess

from blink.cli.commands import doctor
from tests.support.scheduling import write_job


def test_a_sound_set_up_is_well(run_blink, jobs_root, site):
    write_job(jobs_root, "bees", site)

    result = run_blink("doctor", "--jobs-root", jobs_root)

    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "All is well.")
    assert "browser: Chromium" in result.stdout
    assert [path.name for path in jobs_root.iterdir()] == ["bees.job.json"]


def test_each_fault_comes_with_its_remedy(run_blink, jobs_root, site):
    slack = {"enabled": True, "destinations": [{"type": "slack", "enabled": True, "channel_id": "C1"}]}
    write_job(jobs_root, "ants", site, settings={"crawl": {"max_depht": 1}})
    write_job(jobs_root, "bees", site, settings={"target": {"auth": {"basic_env": "HIVE"}}, "notifications": slack})
    (database := jobs_root / "data" / "bees" / "db").mkdir(parents=True)
    (database / "bees.sqlite3").write_text("not a database" * 100)

    result = run_blink("doctor", "--jobs-root", jobs_root, BLINK_BROWSER="/no/chromium", BLINK_SCRAPYD_URLS=site.url())

    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "6 faults to fix.")
    for remedy in (
        "apt install chromium",
        "Set BLINK_DATABASE_URL",
        "max_depth?",
        "HIVE",
        "restore a backup",
        "Set that",
    ):
        assert remedy in result.stdout


def test_a_database_server_that_is_down_is_named(run_blink, site):
    site.close()

    result = run_blink("doctor", BLINK_DATABASE_URL=f"postgresql://blink:hush@{site.address}:{site.port}/links")

    assert "FAULT database: PostgreSQL database links" in result.stdout
    assert "hush" not in result.stdout + result.stderr


def test_bash_completes_commands_and_options(run_blink):
    def completed(line):
        ask = f'COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _shtab_blink; echo "${{COMPREPLY[@]}}"'
        return subprocess.run(["bash"], input=f"{script}\n{ask}", capture_output=True, text=True).stdout.split()

    script = run_blink("completion", "bash").stdout

    assert completed("blink jobs vali") == ["validate"]
    assert completed("blink scan --render n") == ["never"]


def test_a_machine_without_authorities_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert doctor._authorities()[::2] == ("FAULT", f"SSL_CERT_FILE names {tmp_path}/ca.pem, which cannot be read.")
    (tmp_path / "ca.pem").write_text("none")
    assert "holds no certificate" in doctor._authorities().message
    monkeypatch.setattr(doctor, "trust_problem", lambda: None)
    assert "uses its copy of Mozilla's" in doctor._authorities().message
