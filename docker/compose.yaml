# docs/containers.md is the guide. Relative paths in commands are under /stack.
name: satsuma

x-environment: &environment
  # A browser takes these names for loopback, so the explorer's links to the nodes work outside too.
  SATSUMA_URL: ws://satsuma.localhost:9944
  TANGERINE_URL: ws://tangerine.localhost:9945

x-container: &container
  image: satsuma
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *environment
  logging:
    driver: local

x-health: &health
  test:
    - CMD
    - python3
    - -c
    - import os, urllib.request; urllib.request.urlopen(f"http://127.0.0.1:{os.environ['HEALTH_PORT']}/health")
  interval: 10s
  timeout: 30s
  start_period: 3m

x-node: &node
  <<: *container
  restart: unless-stopped
  healthcheck: *health
  depends_on:
    init: {condition: service_completed_successfully}

x-client: &client
  <<: *container
  restart: unless-stopped
  depends_on:
    satsuma: {condition: service_healthy}
    tangerine: {condition: service_healthy}

x-agent: &agent
  <<: *client
  profiles: [mission]
  environment:
    <<: *environment
    ANTHROPIC_API_KEY:

services:
  init:
    <<: *container
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args: [BASE]
    command: init --out /stack
    network_mode: none
    volumes:
      - satsuma:/stack/satsuma
      - tangerine:/stack/tangerine
      - world:/stack/world
      - loop:/stack/loop
      - operator:/stack/operator
      - journal:/stack/journal
      - people:/stack/people

  satsuma:
    <<: *node
    command: >-
      node --chain satsuma/spec.json --base-path satsuma/chain --key-file satsuma/satsuma-validator.key
      --rpc-external --rpc-port 9944
    environment: {HEALTH_PORT: 9944}
    ports: ["127.0.0.1:9944:9944"]
    volumes: ["satsuma:/stack/satsuma"]
    networks:
      default: {aliases: [satsuma.localhost]}

  tangerine:
    <<: *node
    command: >-
      node --chain tangerine/spec.json --base-path tangerine/chain --key-file tangerine/tangerine-validator.key
      --rpc-external --rpc-port 9945
    environment: {HEALTH_PORT: 9945}
    ports: ["127.0.0.1:9945:9945"]
    volumes: ["tangerine:/stack/tangerine"]
    networks:
      default: {aliases: [tangerine.localhost]}

  relayer:
    <<: *client
    command: relay --metrics-port 9615 --metrics-external
    environment: {<<: *environment, HEALTH_PORT: 9615}
    healthcheck: *health
    ports: ["127.0.0.1:9615:9615"]

  explorer:
    <<: *client
    command: explorer --listen 0.0.0.0 --port 8080 --journal journal
    environment: {<<: *environment, HEALTH_PORT: 8080}
    healthcheck: *health
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["journal:/stack/journal:ro"]

  world:
    <<: *client
    profiles: [mission]
    command: world world/mission --keys world
    volumes: ["world:/stack/world:ro"]

  loop:
    <<: *agent
    command: agent --keys loop --out journal --forever --mind ${MIND:-rules} --max-cost ${MAX_COST:-25}
    volumes: ["loop:/stack/loop:ro", "journal:/stack/journal"]

  operator:
    <<: *agent
    command: operate --keys operator --out journal --forever --mind ${MIND:-rules} --max-cost ${MAX_COST:-25}
    volumes: ["operator:/stack/operator:ro", "journal:/stack/journal"]

  # Only ever run by hand: `docker compose run --rm person status`.
  person:
    <<: *container
    profiles: [person]
    command: status
    volumes: ["people:/stack/people:ro", "journal:/stack/journal:ro"]

volumes:
  satsuma:
  tangerine:
  world:
  loop:
  operator:
  journal:
  people:
