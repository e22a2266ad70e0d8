"""Word findings, errors and log lines for the dashboard. Each function is a filter of the templates."""

from blink.links.verdicts import Finding, Reason
from blink.store.history.verdicts import Outcome

_ABBREVIATIONS = {"dns", "tls", "url"}
_LOG_TONES = {"ERROR": "bad", "WARNING": "warn"}


def finding_title(finding: Finding) -> str:
    """Return a few words for a finding, such as "DNS failure"."""
    if finding.reason is Reason.EXCLUDED and finding.stage != "rule":
        return "Ignored"
    codes = [finding.reason] if finding.reason else finding.warnings
    words = ", ".join(codes).replace("_", " ").split()
    title = " ".join(word.upper() if finding.reason and word in _ABBREVIATIONS else word for word in words)
    return title[:1].upper() + title[1:] or "Works"


def advice(finding: Finding) -> str:
    """Return what to do about a finding, as plain text, or "" if there is nothing to do."""
    text = finding.reason.advice if finding.reason else ""
    return "" if text == "Nothing." else text.replace("`", "")


def tolerance_note(outcome: Outcome) -> str:
    """Say how far a failure is into its tolerance, or return "" if it is not being tolerated."""
    code, _, detail = outcome.decision_reason.partition(":")
    return f"tolerance for {detail}" if code == "tolerance" else ""


def job_file_error(error: str, path: object) -> str:
    """Return the error of a job file without the file's name, which the page shows already."""
    return error.replace(f"{path}: ", "").replace(f"{path} is not valid:\n", "")


def node_error(error: str | None, url: str) -> str:
    """Return the error of a scrapyd node without the node's address, which the page shows already."""
    return (error or "").replace(url, "It", 1)


def log_tone(line: str) -> str:
    """Return the colour for a line of a job's log, whose second word is its level."""
    return _LOG_TONES.get(line.partition(" ")[2].partition(" ")[0], "")
