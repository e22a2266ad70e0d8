"""Give a verdict on one final response, by its status and content."""

import time

from blink.links.challenges import is_challenge
from blink.links.response import PDF_TYPE, HttpResult, NetworkError, PageText
from blink.links.verdicts import Finding, Reason, WarningCode

CERTIFICATE_NOTICE_SECONDS = 14 * 86400
_PDF_HEADER_BYTES = 1030  # viewers look this far for it
_PDF_ENDS = (b"%%EOF", b"startxref", b"trailer")

_ERROR_REASONS = {
    NetworkError.NO_SUCH_HOST: Reason.DNS_FAILURE,
    NetworkError.REFUSED: Reason.CONNECTION_FAILED,
    NetworkError.DROPPED: Reason.BAD_RESPONSE,
    NetworkError.MALFORMED: Reason.BAD_RESPONSE,
    NetworkError.NO_DNS_RESPONSE: Reason.HOST_UNREACHABLE,
    NetworkError.PROXY_GAVE_UP: Reason.HOST_UNREACHABLE,
    NetworkError.TIMEOUT: Reason.TIMEOUT,
    NetworkError.CERTIFICATE: Reason.TLS_ERROR,
    NetworkError.UNKNOWN_ISSUER: Reason.TLS_ERROR,
    NetworkError.HANDSHAKE: Reason.TLS_ERROR,
    NetworkError.OWN_NETWORK: Reason.NETWORK_ERROR,
    NetworkError.OWN_RESOURCES: Reason.NETWORK_ERROR,
    NetworkError.BLOCKED_ADDRESS: Reason.PRIVATE_ADDRESS,
    NetworkError.INVALID_URL: Reason.INVALID_URL,
    NetworkError.RATE_LIMITED: Reason.RATE_LIMITED,
}


def judge(result: HttpResult, page_text: PageText | None = None) -> Finding:
    finding = Finding(http_status=result.status, stage="playwright" if result.by_browser else "http")
    if result.error:
        reason = _ERROR_REASONS[result.error]
        return finding.because(reason, f"{reason.sentence[:-1]} ({result.detail})." if result.detail else "")
    if refusal := _reason_for(result, page_text):
        return finding.because(refusal, f"{refusal.sentence[:-1]} (HTTP {result.status}).")
    if result.content_type == PDF_TYPE and result.status == 200 and not result.truncation and not result.by_browser:
        if not result.body:
            return finding.because(Reason.DAMAGED_FILE, "The PDF is empty.")
        if not _is_whole_pdf(result.body):
            return finding.because(Reason.DAMAGED_FILE)
    if result.chain_completed:
        finding = finding.warn(WarningCode.INCOMPLETE_CHAIN)
    if result.certificate_ends and result.certificate_ends - time.time() < CERTIFICATE_NOTICE_SECONDS:
        finding = finding.warn(WarningCode.CERTIFICATE_EXPIRING)
    return finding


def _is_whole_pdf(body: bytes) -> bool:
    """Return whether a PDF has its header, and no object after its last trailer."""
    return b"%PDF" in body[:_PDF_HEADER_BYTES] and max(map(body.rfind, _PDF_ENDS)) >= body.rfind(b" obj")


def _reason_for(result: HttpResult, page_text: PageText | None) -> Reason | None:
    if is_challenge(result, page_text):
        return Reason.BOT_WALL
    if result.succeeded or result.location is not None:
        return None
    if result.is_rate_limit:
        return Reason.RATE_LIMITED
    match result.status or 0:
        case 404:
            return Reason.NOT_FOUND
        case 410:
            return Reason.GONE
        case 401 | 402:
            return Reason.LOGIN_REQUIRED
        case 403 | 406 | 418 | 451:
            return Reason.FORBIDDEN
        case 407 | 511:
            return Reason.NETWORK_ERROR
        case 408:
            return Reason.TIMEOUT
        case status if status >= 600:
            return Reason.BOT_WALL
        case status if status >= 500:
            return Reason.SERVER_ERROR
        case status if status >= 400:
            return Reason.CLIENT_ERROR
    return Reason.BAD_RESPONSE
