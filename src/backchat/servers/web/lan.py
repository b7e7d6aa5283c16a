"""What a phone on the same network needs: this machine's addresses, a token and a certificate."""

import hashlib
import ipaddress
import re
import secrets
import socket
import ssl
import tempfile
from contextlib import suppress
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
from backchat.servers.web.redirect import RedirectingContext

_VALID = timedelta(days=800)  # Apple's systems refuse more than 825
_RENEW_AFTER = timedelta(days=400)
_RENEWALS = 10  # signed ahead, so that a device which trusts the authority need not be set up again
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
    """They are kept, so that a browser seldom asks about them, and a room's link goes on working."""
    stem = platformdirs.user_state_path("backchat") / "certificates" / _digest(address)
    authority_path = stem.with_suffix(".crt")
    servers = [stem.with_suffix(f".{number}.pem" if number else ".pem") for number in range(_RENEWALS)]
    now = datetime.now(UTC)
    with suppress(OSError, ValueError):
        made_at = x509.load_pem_x509_certificate(authority_path.read_bytes()).not_valid_before_utc
        number = max(0, (now - made_at) // _RENEW_AFTER)  # the clock may not have been set yet
        if number < _RENEWALS and servers[number].exists():
            return SelfSigned(servers[number], authority_path)
    made_at = now - timedelta(days=1)
    name = f"Backchat at {address}"[:_LONGEST_NAME]
    authority = _new_authority(name, made_at, made_at + _RENEWALS * _RENEW_AFTER + _VALID)
    authority_path.unlink(missing_ok=True)  # it is written last, so that a crash cannot leave a mismatch
    for number, path in enumerate(servers):
        valid_from = made_at + number * _RENEW_AFTER
        issued = authority.issue_cert(
            address, organization_name="Backchat", not_before=valid_from, not_after=valid_from + _VALID
        )
        _write_privately(path, issued.private_key_and_cert_chain_pem.bytes())
    _write_privately(authority_path, authority.cert_pem.bytes())
    return SelfSigned(servers[0], authority_path)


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
    context = RedirectingContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise BackchatError(
            f"{certificate} must be a PEM certificate, with its unencrypted key inside it or in --key"
        ) from None
    return context
