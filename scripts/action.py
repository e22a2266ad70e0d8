"""The GitHub action's check: fetch what a pull request is compared with, and run `blink files`."""

import os
import shlex
import shutil
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from typing import NoReturn

_DEPTHS = (50, 2**31 - 1)  # a checkout has one commit, and the base is seldom far


def fail(message: str) -> NoReturn:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::error title=blink::{escaped}")
    sys.exit(2)


def git(*words: str, settings: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    env = os.environ | as_variables(settings or {}) | {"GIT_TERMINAL_PROMPT": "0"}
    return subprocess.run(["git", *words], env=env, capture_output=True, text=True, errors="replace", check=False)


def as_variables(settings: dict[str, str]) -> dict[str, str]:
    """Return the variables that add to git's settings. Unlike flags, they are hidden from other users."""
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def fetch(branch: str, base: str, depth: int, token: str, server: str) -> None:
    head = git("rev-parse", "HEAD").stdout.strip()
    words = ("fetch", "--quiet", "--no-tags", f"--depth={depth}", "origin", f"+refs/heads/{branch}:{base}", head)
    done = git(*words)
    if done.returncode and token:  # the checkout may have kept no credentials
        login = b64encode(f"x-access-token:{token}".encode()).decode()
        done = git(*words, settings={f"http.{server}/.extraheader": f"Authorization: Basic {login}"})
    if done.returncode:
        fail(
            f"blink could not fetch {branch}, to compare the pull request with it. Give the job `contents: read` and "
            f"leave the input `token` as it is, or check out with `fetch-depth: 0`. git says: {done.stderr.strip()}"
        )


def comparison(branch: str, token: str, server: str) -> list[str]:
    """Return the flags that limit a run to what the pull request changed."""
    if not shutil.which("git") or git("rev-parse", "HEAD").returncode:
        fail("The checkout has no history to compare. In a container, install git before the checkout.")
    base = f"refs/remotes/origin/{branch}"
    for depth in _DEPTHS:
        if git("merge-base", base, "HEAD").returncode:
            fetch(branch, base, depth, token, server)
    is_in_base = not git("merge-base", "--is-ancestor", "HEAD", base).returncode
    has_head = not git("merge-base", "--is-ancestor", os.environ.get("HEAD_SHA") or "HEAD", "HEAD").returncode
    if os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target" and (is_in_base or not has_head):
        fail(
            "For pull_request_target, GitHub does not check out the pull request, so blink cannot see its links. "
            "Use the event pull_request."
        )
    return [] if is_in_base else ["--changed-since", base]  # once it is merged, every link counts


def main() -> int:
    env = os.environ
    token, server = env.get("BLINK_GITHUB_TOKEN", ""), env.get("GITHUB_SERVER_URL", "https://github.com")
    try:
        more = shlex.split(env.get("ARGS", "").replace("\\\n", ""))
    except ValueError as error:
        fail(f"The input args is not as a shell would take it: {error}.")
    env |= as_variables({"safe.directory": Path.cwd().as_posix()})  # in a container, another user owns the checkout
    cache = Path(env["RUNNER_TEMP"], "blink-cache")
    cache.mkdir(exist_ok=True)
    flags = ["--annotate", "--summary", env["GITHUB_STEP_SUMMARY"], "--cache", str(cache / "verdicts.json")]
    if branch := env.get("BASE", "").removeprefix("refs/heads/"):
        flags += comparison(branch, token, server)
    if server != "https://github.com":  # the token of another server is not for github.com
        env["BLINK_GITHUB_TOKEN"] = ""
    paths = [line.strip() for line in env.get("PATHS", "").splitlines() if line.strip()]
    # blink runs from the action's own files. With -P, no file of the checkout can stand in for a module.
    env["PYTHONPATH"] = str(Path(__file__).absolute().parents[1])
    return subprocess.call([sys.executable, "-P", "-m", "blink", "files", *flags, *more, "--", *paths])


if __name__ == "__main__":
    sys.exit(main())
