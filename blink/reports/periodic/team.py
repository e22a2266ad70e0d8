"""The name and the logo that head the reports of all a server's sites."""

import json
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from blink.errors import BlinkError
from blink.job.paths import server_dir
from blink.util.files import write_atomic

MAX_LOGO_BYTES, _MAX_SVG_BYTES, _MAX_PIXELS = 5_000_000, 200_000, 25_000_000
_LOGO_SIZE = (600, 160)  # enough for print


class Team(NamedTuple):
    name: str = ""
    logo: str = ""  # a data: URL, so that a report needs no other file


def _path(jobs_root: Path) -> Path:
    return server_dir(jobs_root) / "team.json"


def read_team(jobs_root: Path) -> Team:
    try:
        return Team(**json.loads(_path(jobs_root).read_bytes()))
    except FileNotFoundError:
        return Team()
    except (OSError, ValueError, TypeError):
        raise BlinkError(f"{_path(jobs_root)} cannot be read. Delete it, and give the team's name again.") from None


def save_team(jobs_root: Path, team: Team) -> None:
    server_dir(jobs_root).mkdir(exist_ok=True)
    write_atomic(_path(jobs_root), json.dumps(team._asdict()).encode())


def logo_from(content: bytes) -> str:
    """Return an uploaded picture as a small data: URL. A browser runs no script of an SVG in an `img`."""
    from PIL import Image, ImageOps

    if _is_svg(content):
        if len(content) > _MAX_SVG_BYTES:
            raise BlinkError(f"An SVG can have {_MAX_SVG_BYTES // 1000} KB. Save the logo as PNG.")
        return f"data:image/svg+xml;base64,{b64encode(content).decode()}"
    try:
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "WEBP", "GIF")) as picture:
            if picture.width * picture.height > _MAX_PIXELS:
                raise Image.DecompressionBombError
            small = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError:
        raise BlinkError(f"The picture has over {_MAX_PIXELS // 1_000_000} million pixels.") from None
    except (OSError, ValueError, SyntaxError):
        raise BlinkError("This is no PNG, JPEG, WebP, GIF or SVG picture.") from None
    small.thumbnail(_LOGO_SIZE)
    small.save(saved := BytesIO(), "PNG")
    return f"data:image/png;base64,{b64encode(saved.getvalue()).decode()}"


def _is_svg(content: bytes) -> bool:
    from lxml import etree

    try:
        root = etree.fromstring(content, etree.XMLParser(no_network=True))
    except etree.XMLSyntaxError:
        return False
    return bool(root.tag == "{http://www.w3.org/2000/svg}svg")
