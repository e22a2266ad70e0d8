"""Judge where an old address lands after a relaunch."""

from dataclasses import replace

from blink.links.fingerprints import Fingerprint, resemblance, words_in
from blink.links.matching import likeness, stems
from blink.links.replacement import is_telling
from blink.links.verdicts import Finding, Reason, Verdict, WarningCode

_PERMANENT = (301, 308)
_AS_INTENDED = (WarningCode.PERMANENT_REDIRECT, WarningCode.LEAVES_SITE)
_RELATED, _UNRELATED = 0.15, 0.05  # shares of text


def right_landing(finding: Finding) -> Finding:
    """Return the finding on an old address that leads to the right page, with a warning for each fault on the way."""
    warnings = [code for code in finding.warnings if code not in _AS_INTENDED]
    if any(hop.status not in _PERMANENT for hop in finding.redirects):
        warnings.append(WarningCode.TEMPORARY_REDIRECT)
    if len(finding.redirects) > 1:
        warnings.append(WarningCode.REDIRECT_CHAIN)
    message = "It has not moved." if not finding.final_url else "" if warnings else f"It lands on {finding.final_url}"
    return replace(finding, verdict=Verdict.OK, reason=None, message=message, warnings=tuple(warnings), suggestion=None)


def wrong_landing(finding: Finding, reason: Reason, message: str) -> Finding:
    return replace(finding.because(reason, message), warnings=(), suggestion=None)


def may_be_same_page(old: Fingerprint, new: Fingerprint, is_same_address: bool, is_taken: bool) -> bool:
    """Return whether a page that the matcher could not confirm may yet be the old one, rewritten.

    With `is_taken`, it has been confirmed as what another old page has become.
    """
    name = likeness(stems(words_in(old.name)), stems(words_in(new.name)))
    if name >= 0.8 or (not is_taken and resemblance(old, new) >= _RELATED):
        return True
    if is_taken:
        return False
    cannot_tell = not (is_telling(old) and is_telling(new))
    return (cannot_tell or is_same_address) and (
        name > 0 or resemblance(old, new) >= _UNRELATED or (cannot_tell and is_same_address)
    )
