# Add this on the main host to let workers on other hosts reach Postgres and Redis. Neither uses TLS.
services:
  postgres:
    ports:
      - ${CLUSTER_ADDRESS:?set it to the main host's private address}:${POSTGRES_PORT:-5432}:5432
  redis:
    ports:
      - ${CLUSTER_ADDRESS}:${REDIS_PORT:-6379}:6379
