"""What a phone on the same network needs: this machine's addresses, and a certificate for them."""

import hashlib
import ipaddress
import socket
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import platformdirs
import psutil
import trustme

from backchat.errors import BackchatError

_VALID = timedelta(days=800)  # Apple's systems refuse more than 825
_RENEW_AFTER = timedelta(days=400)
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "bridge", "tun", "utun", "tailscale", "wg")


def addresses(host: str) -> list[str]:
    """Where a server bound to `host` is found, the likeliest to work from a phone first."""
    if host not in ("0.0.0.0", "::", ""):
        return [host]
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), ipaddress.IPv4Address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    ]
    usable = [str(ip) for _, ip in sorted(found) if not (ip.is_loopback or ip.is_link_local)]
    return usable or ["127.0.0.1"]


def self_signed(address: str) -> Path:
    """A key and certificate in one private file. It is kept, so that a browser asks about it only once."""
    folder = platformdirs.user_state_path("backchat") / "certificates"
    path = folder / f"{hashlib.sha256(address.encode()).hexdigest()[:16]}.pem"
    now = datetime.now(UTC)
    if not path.exists() or path.stat().st_mtime < (now - _RENEW_AFTER).timestamp():
        # The signing key is thrown away, so nothing on this disk can vouch for another site.
        issued = trustme.CA(organization_name="Backchat").issue_cert(
            address, organization_name="Backchat", not_before=now - timedelta(days=1), not_after=now + _VALID
        )
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:  # readable by its owner only
            file.write(issued.private_key_and_cert_chain_pem.bytes())
        Path(file.name).replace(path)
    return path


def tls_context(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    for path in filter(None, (certificate, key)):
        if not path.is_file():
            raise BackchatError(f"{path} is not a file")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise BackchatError(
            f"{certificate} must be a PEM certificate, with its unencrypted key inside it or in --key"
        ) from None
    return context
