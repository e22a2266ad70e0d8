import argparse

import pytest

from blink.cli.report_options import ReportOptions, add_report_options, present


@pytest.fixture
def shown(capsys, tmp_path, monkeypatch):
    """Present a report as a command would, and return its exit status and output."""
    monkeypatch.chdir(tmp_path)

    def shown(report, *flags):
        parser = argparse.ArgumentParser()
        add_report_options(parser)
        status = present(report, ReportOptions.from_args(parser.parse_args(flags), "https://example.org/"))
        return status, capsys.readouterr().out

    return shown
