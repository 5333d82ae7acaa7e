# The wallet in one container, and an agent in another that has only a token. docs/server.md has the steps.

name: atto-mcp

x-confined: &confined
  image: atto-mcp
  pull_policy: never
  init: true
  read_only: true
  # The program unpacks its database library there.
  tmpfs: ["/tmp:exec,mode=1777,size=64m"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits: { core: 0 }

services:
  wallet:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile }
    # No port is published, so only containers on this project's network can connect.
    command: [serve, --listen, "0.0.0.0:2886", --trusted-network, --allow-host, wallet]
    environment:
      ATTO_PASSPHRASE_FILE: /run/secrets/passphrase
    secrets: [passphrase]
    volumes: ["data:/data", "state:/state", "backups:/backups"]
    restart: unless-stopped
    stop_grace_period: 15s

  # A stand-in that speaks MCP on its stdin and stdout. Put your own agent's image and command here.
  agent:
    <<: *confined
    command: [bridge, "http://wallet:2886/mcp", --allow-http]
    environment:
      ATTO_TOKEN: ${AGENT_TOKEN:-}
    stdin_open: true
    healthcheck: { disable: true }
    depends_on:
      wallet: { condition: service_healthy }

secrets:
  # /run is in memory, so the passphrase is never on the same disk as the key file.
  passphrase: { file: /run/atto-mcp/passphrase }

volumes:
  data: {}
  state: {}
  backups: {}
