# Backchat's ears, voice and agent for Home Assistant, by itself:
#   docker compose -f compose.wyoming.yaml up -d
name: backchat

services:
  wyoming:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: wyoming --host 0.0.0.0 ${BACKCHAT_ARGS:-}
    # The protocol has no credentials, so only this machine can reach it unless another address is given.
    ports:
      - "${BACKCHAT_WYOMING_BIND:-127.0.0.1}:10850:10850"
    volumes:
      - models:/models
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging:
      driver: local # rotates, where the default grows without end

volumes:
  models:
