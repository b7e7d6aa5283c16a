# Backchat on a LAN, behind Caddy at https://BACKCHAT_DOMAIN:8443. See docs/deployment.md.
name: backchat

services:
  # Publishes no port: that would be a plaintext door beside Caddy's.
  backchat:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: web --http ${BACKCHAT_ARGS:-}
    environment:
      BACKCHAT_WEB_TOKEN: ${BACKCHAT_WEB_TOKEN:?set it to the output of openssl rand -hex 16}
      BACKCHAT_WEB_IDLE: ${BACKCHAT_WEB_IDLE:-900}
      BACKCHAT_WEB_SESSIONS: ${BACKCHAT_WEB_SESSIONS:-1}
    volumes:
      - models:/models
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging: &logging
      driver: local # rotates, where the default grows without end

  caddy:
    image: caddy:2
    depends_on: [backchat]
    ports:
      - "8443:8443"
    environment:
      BACKCHAT_DOMAIN: ${BACKCHAT_DOMAIN:?set it to the name or address that browsers will use}
      BACKCHAT_TLS: ${BACKCHAT_TLS:-internal}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - ./certs:/certs:ro
      - certificates:/data # asking for a new one at every start runs into the issuer's rate limit
    restart: unless-stopped
    logging: *logging

volumes:
  models:
  certificates:
