"""Bytes to UTF-8, by the rules that browsers follow."""

from frostwork.encoding import codec_name, decode, detect_encoding


def to_utf8(body: bytes, charset: str | None = None) -> tuple[bytes, str]:
    """Return the body as UTF-8, and the name of the codec that it came in."""
    encoding = detect_encoding(body, charset)
    if encoding == "UTF-8":
        return body, "utf-8"
    return decode(body, encoding).encode(), "utf-8" if encoding.startswith("UTF") else codec_name(encoding) or "utf-8"
