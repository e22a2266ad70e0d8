"""Write a file that a server or a spreadsheet will read."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from blink.cli.output import print_note
from blink.errors import BlinkError
from blink.reports.redirect_rules import REDIRECT_FORMATS, Redirect


def write_export(text: str, output: Path | None) -> None:
    """Write UTF-8 whatever the locale, to a file or else to standard output."""
    if not output:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    try:
        output.write_bytes(text.encode())
    except OSError as error:
        raise BlinkError(f"cannot write {output}: {error.strerror}.") from None


def write_redirects(hosts: Mapping[str, Sequence[Redirect]], host: str, format_name: str, output: Path | None) -> None:
    """Write the redirects of one host, by default the first, and say what that leaves out."""
    if host and hosts and host not in hosts:
        raise BlinkError(f"--host: there are no redirects for {host}. There are for {', '.join(hosts)}.")
    host, chosen = host or next(iter(hosts), ""), REDIRECT_FORMATS[format_name]
    write_export(chosen.write(hosts.get(host, [])), output)
    if others := [name for name in hosts if name != host]:
        print_note(f"There are redirects for {', '.join(others)} too. Choose one with --host.")
    if unfit := [redirect.source for redirect in hosts.get(host, []) if not chosen.fits(redirect)]:
        print_note(f"Redirects that {chosen.label} cannot express: {len(unfit):,}, such as {unfit[0]} (CSV has all).")
