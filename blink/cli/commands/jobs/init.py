"""`blink jobs init`."""

import argparse
import json
import shlex

from ada_url import URL

from blink.cli.job_options import add_jobs_root_option
from blink.errors import BlinkError
from blink.job import load
from blink.job.start_url import start_url_from


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the site's address")
    parser.add_argument("--id", help="the job's id (default: the site's host)")
    add_jobs_root_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    url = URL(start_url_from(args.url))
    if url.username or url.password:
        raise BlinkError("leave the credentials out of the URL, and name their variable in target.auth.basic_env.")
    job_id = args.id or load.job_id_from(url.host)
    settings = {"meta": {"job_id": job_id, "name": url.host}, "target": {"base_url": url.href}}
    load.validated_job(settings, "the new job")
    path = load.jobs_root_from(args.jobs_root) / f"{job_id}{load.SUFFIX}"
    if path.exists():
        raise BlinkError(f"{path} exists already. Edit it, or choose another id with --id.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
    job = shlex.quote(str(path)) if args.jobs_root else job_id
    print(f"Wrote {path}. Crawl the site and check its links, then see what is broken:")
    print(f"  blink crawl run {job} --check\n  blink check show {job} --only-failed")
    return 0
