"""`blink user`."""

import argparse
import getpass
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from blink.auth.accounts import Accounts, normalize_email, password_link, send_link, signature, validate_email
from blink.auth.hand_over import hand_over
from blink.auth.settings import last_served_url, load_env_file, read_sign_in
from blink.cli.command import add_command, add_subcommands
from blink.cli.job_options import add_env_file_option, add_jobs_root_option, existing_jobs_root
from blink.cli.output import print_note, print_rows
from blink.cli.store_options import add_format_option, number
from blink.errors import BlinkError
from blink.job.catalog import Catalog
from blink.model.alerts import Actor
from blink.options import whole_number
from blink.reports.wording import printable
from blink.store.server import users
from blink.store.server.users import CredentialKind, Role, User

_ROLES = ("watcher", "solver", "job_admin")


def configure(parser: argparse.ArgumentParser) -> None:
    add_env_file_option(parser)
    commands = add_subcommands(parser)

    def command(
        name: str, run: Callable[[UserCommands], None], summary: str, of_user: bool = True
    ) -> argparse.ArgumentParser:
        added = add_command(commands, name, summary)
        if of_user:
            added.add_argument("email", metavar="EMAIL")
        add_jobs_root_option(added)
        add_env_file_option(added, default=argparse.SUPPRESS)
        added.set_defaults(run=partial(_run, run))
        return added

    command(
        "check",
        UserCommands.check,
        "show the sign-in settings that this shell has, and what is wrong with them",
        of_user=False,
    )
    add_format_option(command("list", UserCommands.list, "list the users and their roles", of_user=False))
    add = command("add", UserCommands.add, "add a user, and mail or print a link with which to choose a password")
    add.add_argument("--global-admin", action="store_true", help="let them see and do everything")
    command("delete", UserCommands.delete, "delete a user, with their sessions and tokens")
    command("disable", UserCommands.disable, "shut a user out, and keep their roles")
    command("enable", UserCommands.enable, "let a disabled user in again")
    password = command("set-password", UserCommands.set_password, "set a user's password, and end their sessions")
    password.add_argument("--password", help="default: prompt, or read standard input; others can see an argument")
    command("reset-token", UserCommands.reset_token, "mail or print a new link with which to choose a password")

    admin = command(
        "set-global-admin", UserCommands.set_global_admin, "let a user see and do everything, or no longer"
    ).add_mutually_exclusive_group()
    admin.add_argument("--enabled", action="store_true", help="the default")
    admin.add_argument("--disabled", action="store_true", help="take it away")
    role = command("set-job-role", UserCommands.set_job_role, "give a user a role on a job, in place of any other")
    role.add_argument("job_id", metavar="JOB_ID")
    role.add_argument("role", type=lambda word: word.lower().replace("-", "_"), choices=_ROLES)
    command("clear-job-role", UserCommands.clear_job_role, "take a user's role on a job away").add_argument(
        "job_id", metavar="JOB_ID"
    )
    slack = command("link-slack", UserCommands.link_slack, "say who a user is in Slack")
    slack.add_argument("slack_user_id", metavar="SLACK_USER_ID", help="such as U012AB3CD; an empty one unlinks")

    token = command("add-token", UserCommands.add_token, "make an API token that has a user's roles, and print it")
    token.add_argument("--name", default="script", help="what it is for (default: %(default)s)")
    token.add_argument("--days", type=whole_number(1, 36500), metavar="N", help="how long it lasts (default: no end)")
    add_format_option(command("list-tokens", UserCommands.list_tokens, "list a user's API tokens"))
    command("revoke-token", UserCommands.revoke_token, "end an API token").add_argument(
        "token_id", type=number, metavar="ID"
    )


def _run(command: Callable[["UserCommands"], None], args: argparse.Namespace) -> None:
    commands = UserCommands(args)
    with commands.accounts.database:
        command(commands)


class UserCommands:
    """The `blink user` commands, as one method each."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._env_file = args, load_env_file(args.env_file)
        self._root = existing_jobs_root(args)
        self._settings = read_sign_in(default_url=last_served_url(self._root), jobs_root=self._root)
        self.accounts = Accounts(self._root, self._settings.secret)
        self._database = self.accounts.database

    def _user(self) -> User:
        if user := self.accounts.find(email=normalize_email(self._args.email)):
            return user
        raise BlinkError(f"{self._database.label} has no user {self._args.email!r}. `blink user list` names them.")

    def _change(self, **values: Any) -> User:
        user = self._user()
        with self._database.write() as db:
            users.change_user(db, user, **values)
            if values.get("disabled"):
                users.end_credentials(db, user, CredentialKind.SESSION, CredentialKind.LINK)
        return user

    def check(self) -> None:
        settings = self._settings
        with self._database.read() as db:
            everyone = users.all_users(db)
        ways = [name for name, on in (("passwords", settings.passwords), ("Google", settings.google)) if on]
        fingerprint = signature(settings.secret, "fingerprint", "")[:8]
        facts = {
            "Env file": self._env_file or "none",
            "Jobs root": self._root,
            "Users": f"{len(everyone)}, in {self._database.label}",
            "Global admins": sum(user.global_admin for user in everyone),
            "Sign-in": " and ".join(ways) or "off",
            "Session secret": f"set, with the fingerprint {fingerprint}" if settings.secret else "not set",
            "Public address": settings.public_url,
            "Mail": f"{settings.smtp.host}:{settings.smtp.port}" if settings.smtp else "none, so links are printed",
        }
        if settings.google:
            facts["Redirect URI"] = f"{settings.public_url}/auth/google/callback"
        print("\n".join(f"{name:<16}{value}" for name, value in facts.items()))
        if faults := settings.faults():
            raise BlinkError(" ".join(faults))

    def list(self) -> None:
        with self._database.read() as db:
            rows = [
                {
                    "email": user.email,
                    "global_admin": user.global_admin,
                    "disabled": user.disabled,
                    "sign_in": [
                        name for name, on in (("password", user.password_hash), ("google", user.google_id)) if on
                    ],
                    "slack_user_id": user.slack_id or "",
                    "roles": user.roles if self._args.format == "json" else list(map(": ".join, user.roles.items())),
                    "created_at": user.created_at,
                }
                for user in users.all_users(db)
            ]
        columns = {"email": "E-mail", "global_admin": "Global admin", "disabled": "Disabled", "sign_in": "Sign-in"}
        empty = "No users. Add the first with `blink user add EMAIL --global-admin`."
        print_rows(self._args, rows, columns | {"slack_user_id": "Slack", "roles": "Roles"}, empty)

    def add(self) -> None:
        email = validate_email(self._args.email)
        with self._database.write() as db:
            if users.find_user(db, email=email):
                raise BlinkError(f"{email} is a user already. `blink user reset-token` makes a new link.")
            user = users.add_user(db, email, self._args.global_admin)
        print(f"Added {email}{' as a global admin' if user.global_admin else ', with no roles yet'}.")
        if self._settings.google and not self._settings.passwords:
            print(f"They sign in with Google at {self._settings.public_url}/auth/login")
        else:
            self._hand_out_link(user)

    def reset_token(self) -> None:
        user = self._user()
        if user.disabled:
            raise BlinkError(f"{user.email} is disabled. Run `blink user enable` first.")
        self._hand_out_link(user)

    def _hand_out_link(self, user: User) -> None:
        link = password_link(self._settings, self.accounts.new_link(user))
        if self._settings.smtp:
            try:
                send_link(self._settings.smtp, user.email, link, first=not user.password_hash)
            except BlinkError as error:
                print_note(f"blink: {error}")
            else:
                print(f"A link with which to choose a password was sent to {user.email}.")
                return
        print(f"This link lets them choose a password, once, within 72 hours:\n{link}")

    def delete(self) -> None:
        user = self._user()
        with self._database.write() as db:
            users.delete_user(db, user)
        print(f"Deleted {user.email}.")
        self._hand_over(user)

    def _hand_over(self, user: User) -> None:
        with self._database.read() as db:
            everyone = users.all_users(db)
        jobs = Catalog(self._root).read().valid.values()
        for sentence in hand_over(user.email, everyone, jobs, Actor(getpass.getuser(), "shell")):
            print(printable(sentence))

    def disable(self) -> None:
        user = self._change(disabled=True)
        print(f"{user.email} is disabled.")
        self._hand_over(user)

    def enable(self) -> None:
        print(f"{self._change(disabled=False).email} is enabled.")

    def set_password(self) -> None:
        user, password = self._user(), self._args.password
        self.accounts.set_password(user, _prompt_for_password() if password is None else password)
        print(f"The password of {user.email} is set, and their sessions have ended.")

    def set_global_admin(self) -> None:
        user = self._change(global_admin=not self._args.disabled)
        print(f"{user.email} is {'not ' if self._args.disabled else ''}a global admin.")
        self._hand_over(user)

    def set_job_role(self) -> None:
        user, job_id, jobs = self._user(), self._args.job_id.strip().lower(), Catalog(self._root).read().valid
        if job_id not in jobs:
            raise BlinkError(f"{self._root} has no valid job {job_id!r}. It has: {', '.join(jobs) or 'none'}.")
        with self._database.write() as db:
            users.set_role(db, user, job_id, Role(self._args.role))
        print(f"{user.email} is a {self._args.role} of {job_id}.")
        self._hand_over(user)

    def clear_job_role(self) -> None:
        user, job_id = self._user(), self._args.job_id.strip().lower()
        if job_id not in user.roles:
            raise BlinkError(f"{user.email} has no role on {job_id!r}. They have: {', '.join(user.roles) or 'none'}.")
        with self._database.write() as db:
            users.set_role(db, user, job_id, None)
        print(f"{user.email} has no role on {job_id}.")
        self._hand_over(user)

    def link_slack(self) -> None:
        slack_id = self._args.slack_user_id.strip(" <@>").upper()
        if not re.fullmatch("([UW][A-Z0-9]{1,30})?", slack_id):
            raise BlinkError("a Slack user id looks like U012AB3CD. It is in the profile, under Copy member ID.")
        other = self.accounts.find(slack_id=slack_id)
        if other and other.id != self._user().id:
            raise BlinkError(f"{slack_id} is linked to {other.email} already.")
        print(f"{self._change(slack_id=slack_id or None).email} is {slack_id or 'nobody'} in Slack.")

    def add_token(self) -> None:
        print(self.accounts.new_token(self._user(), self._args.name, self._args.days))
        print_note("Send it as `Authorization: Bearer TOKEN`. It is not shown again.")

    def list_tokens(self) -> None:
        user = self._user()
        with self._database.read() as db:
            rows = [token._asdict() for token in users.tokens_of(db, user)]
        print_rows(self._args, rows, {"id": "Id", "name": "Name", "created_at": "Made", "expires_at": "Ends"}, "None.")

    def revoke_token(self) -> None:
        user = self._user()
        with self._database.write() as db:
            if not users.end_token(db, user, self._args.token_id):
                raise BlinkError(f"{user.email} has no token {self._args.token_id}. See `blink user list-tokens`.")
        print(f"Token {self._args.token_id} is revoked.")


def _prompt_for_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    try:
        password = getpass.getpass("New password: ")
        if password == getpass.getpass("Once more: "):
            return password
    except EOFError:
        raise BlinkError("no password was typed. Nothing was changed.") from None
    raise BlinkError("the two passwords differ. Nothing was changed.")
