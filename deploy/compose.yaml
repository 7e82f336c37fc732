# Hang Assets on one host. Copy .env.example to .env first; docs/deployment.md has the rest.
name: hang-assets

x-image: &image
  image: hang-assets:local
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local

x-dagster: &dagster
  <<: *image
  # Alert channels and bucket credentials come from here.
  env_file:
    - path: .env
      required: false
  environment:
    HANG_ASSETS_CONFIG: /config/hang-assets.toml
    MAX_RUNS: ${MAX_RUNS:-2}
    POSTGRES_HOST: ${CLUSTER_ADDRESS:-postgres}
    POSTGRES_PORT: ${POSTGRES_PORT:-5432}
    POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@${CLUSTER_ADDRESS:-redis}:${REDIS_PORT:-6379}/0
    CELERY_RESULT_BACKEND: redis://:${REDIS_PASSWORD}@${CLUSTER_ADDRESS:-redis}:${REDIS_PORT:-6379}/1
  volumes:
    - ${STORE:-store}:/data
    - ./config:/config:ro
    - ${INPUT:-./input}:/input:ro
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  # Creates or upgrades Dagster's tables, before the other services can race to do it.
  migrate:
    <<: *dagster
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [dagster, instance, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  # It has no login, and whoever reaches it can start runs.
  webserver:
    <<: *dagster
    command: [dagster-webserver, --workspace, workspace.yaml, --host, 0.0.0.0, --port, "3000"]
    ports:
      - 127.0.0.1:${UI_PORT:-3000}:3000

  daemon:
    <<: *dagster
    command: [dagster-daemon, run, --workspace, workspace.yaml]

  # A worker takes a run only when it is free, and each run gets a new process, which reads the settings afresh.
  worker:
    <<: *dagster
    command:
      - celery
      - --app=dagster_celery.app
      - worker
      - --concurrency=1
      - --disable-prefetch
      - --max-tasks-per-child=1
      - --loglevel=INFO
    stop_grace_period: 10m
    deploy:
      replicas: ${WORKERS:-2}

  # It may face the public, so it gets no secret. Until there is a site to serve, it exits and is restarted.
  site:
    <<: *image
    command: [hang-assets, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      HANG_ASSETS_CONFIG: /config/hang-assets.toml
    volumes:
      - ${STORE:-store}:/data:ro
      - ./config/hang-assets.toml:/config/hang-assets.toml:ro
    ports:
      - ${SITE_ADDRESS:-127.0.0.1}:${SITE_PORT:-8000}:8000
    depends_on:
      migrate:
        condition: service_completed_successfully

  # It may face the network too, so it gets only its own secrets. With no token set, it prints one in its first log.
  collector:
    <<: *image
    command: [hang-assets, collect, --host, 0.0.0.0, --port, "4040"]
    environment:
      HANG_ASSETS_CONFIG: /config/hang-assets.toml
      HANG_ASSETS_UPLOAD_TOKEN: ${HANG_ASSETS_UPLOAD_TOKEN:-}
      HANG_ASSETS_CLIENT_KEY: ${HANG_ASSETS_CLIENT_KEY:-}
    volumes:
      - ${STORE:-store}:/data
      - ./config:/config:ro
    ports:
      - ${COLLECTOR_ADDRESS:-127.0.0.1}:${COLLECTOR_PORT:-4040}:4040
    depends_on:
      migrate:
        condition: service_completed_successfully

  postgres:
    image: postgres:15
    restart: unless-stopped
    logging: *logging
    environment:
      POSTGRES_USER: dagster
      POSTGRES_DB: dagster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first sets up the database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=dagster]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    logging: *logging
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
      retries: 12

volumes:
  store:
  postgres:
  redis:
