"""What a phone on the same network needs: this machine's addresses, a token and a certificate."""

import hashlib
import ipaddress
import re
import secrets
import socket
import ssl
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import platformdirs
import psutil
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from backchat.errors import BackchatError

_VALID = timedelta(days=800)  # Apple's systems refuse more than 825
_RENEW_AFTER = timedelta(days=400)
_LONGEST_NAME = 64  # of a certificate's subject
_TOKEN = re.compile(r"[\w-]{22}", re.ASCII)  # a file that holds less was damaged, and would be a weak token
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


def kept_token(renew: bool) -> str:
    """The token that an earlier start made, so that a phone's link outlives a restart."""
    path = platformdirs.user_state_path("backchat") / "web-token"
    kept = "" if renew or not path.exists() else path.read_text(errors="replace").strip()
    if _TOKEN.fullmatch(kept):
        return kept
    token = secrets.token_urlsafe(16)
    _write_privately(path, token.encode())
    return token


@dataclass(frozen=True)
class SelfSigned:
    server: Path  # the key and the certificate, in one private file
    authority: Path  # what signed it, for a device to install


def self_signed(address: str) -> SelfSigned:
    """They are kept, so that a browser asks about them only once."""
    stem = platformdirs.user_state_path("backchat") / "certificates" / _digest(address)
    files = SelfSigned(stem.with_suffix(".pem"), stem.with_suffix(".crt"))
    now = datetime.now(UTC)
    are_kept = files.server.exists() and files.authority.exists()
    if are_kept and files.server.stat().st_mtime > (now - _RENEW_AFTER).timestamp():
        return files
    valid_from, valid_until = now - timedelta(days=1), now + _VALID
    authority = _new_authority(f"Backchat at {address}"[:_LONGEST_NAME], valid_from, valid_until)
    issued = authority.issue_cert(
        address, organization_name="Backchat", not_before=valid_from, not_after=valid_until
    )
    files.server.unlink(missing_ok=True)  # so that a crash between the two cannot leave a mismatched pair
    _write_privately(files.authority, authority.cert_pem.bytes())
    _write_privately(files.server, issued.private_key_and_cert_chain_pem.bytes())
    return files


def _new_authority(name: str, valid_from: datetime, valid_until: datetime) -> trustme.CA:
    """Its key is never stored, so a device that trusts it can be shown no other site under it.

    trustme's own has no common name, and iOS offers to trust only an authority that has one.
    """
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    signs_certificates = x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(valid_from)
        .not_valid_after(valid_until)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return trustme.CA.from_pem(certificate.public_bytes(Encoding.PEM), key_pem)


def _digest(address: str) -> str:
    return hashlib.sha256(address.encode()).hexdigest()[:16]


def _write_privately(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:  # readable by its owner only
        file.write(content)
    Path(file.name).replace(path)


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
