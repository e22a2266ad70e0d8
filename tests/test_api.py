import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import blink
from tests.support.web import links

LOCAL = {"allow_addresses": ["127.0.0.0/8"], "render": "never", "cache": False}


def test_calls_can_be_repeated_inside_a_running_loop(folder, site):
    dead, alive = site.url("/dead"), site.page("/", links("/dead"))

    async def notebook():
        return blink.check_urls([alive.upper(), dead, "nonsense"], **LOCAL), blink.scan(alive, **LOCAL)

    with ThreadPoolExecutor() as pool:  # the test's own thread has the reactor's loop
        urls, scanned = pool.submit(asyncio.run, notebook()).result()

    assert [link.reason for link in urls.links] == [None, blink.Reason.NOT_FOUND, blink.Reason.INVALID_URL]
    assert [(link.url, link.sources[0].page) for link in scanned.broken] == [(dead, alive)]


def test_files_give_typed_results(folder, site):
    folder.write({"-a.md": f"{site.add('/up')}\n[wax](no.md)", "json.py": "raise SystemExit(9)"})

    result = blink.check_files("-a.md", **LOCAL)

    assert (result.ok, result.complete, len(result.links)) == (False, True, 2)
    assert result.broken[0].sources == (blink.Source("-a.md", 2, "no.md", "wax", "link"),)
    assert blink.check_files([folder.path], external=False, exclude=["no.md"]).ok


def test_bad_input_raises(folder):
    with pytest.raises(blink.BlinkError, match="no such file"):
        blink.check_files("missing.md")
    with pytest.raises(blink.BlinkError, match="--timeout"):
        blink.check_urls([], timeout=-1)
    with pytest.raises(TypeError, match="timeuot"):
        blink.check_urls([], timeuot=1)
