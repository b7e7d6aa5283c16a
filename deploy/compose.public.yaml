# An overlay for a public name, with a certificate by ACME:
#   docker compose -f compose.yaml -f compose.public.yaml up -d
services:
  caddy:
    ports: !override
      - "80:80" # serves nothing but the issuer's challenge
      - "443:443"
    environment:
      BACKCHAT_HTTPS_PORT: "443"
      BACKCHAT_TLS: ${BACKCHAT_ACME_EMAIL:?set it to an address for the certificate issuer}
