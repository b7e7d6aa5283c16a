"""What the clients of other HTTP servers share."""

from contextlib import suppress

import httpx

# What reading a server's answer raises when it is not JSON, or not the JSON that was expected.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


def http_url(text: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= 0xFFFF:
            return url
    return None


def not_answering(error: httpx.HTTPError) -> str:
    reason = "timed out" if isinstance(error, httpx.TimeoutException) else str(error) or "connection lost"
    return f"is not answering ({reason})"
