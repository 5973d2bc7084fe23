# Needs FRACAS_API_KEYS and POSTGRES_PASSWORD in .env; see docs/operations.md.
x-fracas: &fracas
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    FRACAS_API_KEYS: ${FRACAS_API_KEYS:?set it in .env, for example from openssl rand -hex 24}
    FRACAS_DATABASE_URL: postgresql://fracas@database/fracas
    # Apart from the URL, so that any character may be in it.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example from openssl rand -hex 24}
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
  depends_on:
    database:
      condition: service_healthy

services:
  api:
    <<: *fracas
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *fracas
    command: [worker, --port, "8000"]

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: fracas
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example from openssl rand -hex 24}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, fracas]
      interval: 5s

volumes:
  data:
  database:
