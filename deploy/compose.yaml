# Sayback and PostgreSQL on one machine. docs/deployment.md shows how to make the .env file that this needs.
name: sayback

x-database: &database
  SAYBACK_DATABASE_URL: postgresql://sayback@postgres/sayback
  PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}

x-sayback: &sayback
  build: ..
  read_only: true
  tmpfs: [/tmp]
  volumes: [home:/data]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  server:
    <<: *sayback
    environment:
      <<: *database
      SAYBACK_ASK_TOKEN: ${SAYBACK_ASK_TOKEN:?Set it in deploy/.env}
      SAYBACK_ADMIN_TOKEN: ${SAYBACK_ADMIN_TOKEN:?Set it in deploy/.env}
      SAYBACK_ALLOWED_HOSTS: server,${SAYBACK_ALLOWED_HOSTS:-}
      SAYBACK_ALLOWED_ORIGINS: ${SAYBACK_ALLOWED_ORIGINS:-}
      SAYBACK_WORKERS: ${SAYBACK_WORKERS:-1}
      SAYBACK_LOG_FORMAT: json
    ports: ["${SAYBACK_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 10m

  slack:
    <<: *sayback
    profiles: [slack]
    command: [slack]
    environment:
      <<: *database
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}

  migrate:
    <<: *sayback
    command: [migrate]
    environment: *database
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: docker.io/library/postgres:15
    environment:
      POSTGRES_USER: sayback
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in deploy/.env}
    volumes: [postgres:/var/lib/postgresql/data]
    restart: unless-stopped
    healthcheck:
      # Over TCP, which stays closed while the database is being created.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=sayback]
      interval: 2s
      retries: 60

volumes:
  home:
  postgres:
