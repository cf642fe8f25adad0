# The acuan server with PostgreSQL. docs/operations.md says how to use it.
name: acuan

x-acuan: &acuan
  build: .
  environment:
    DATABASE_URL: postgres://postgres@postgres/acuan?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    ACUAN_ALLOWED_HOSTS: ${ACUAN_ALLOWED_HOSTS:-localhost}

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_DB: acuan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the image first runs a server that has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

  migrate:
    <<: *acuan
    command: [migrate]
    depends_on:
      postgres:
        condition: service_healthy

  acuan:
    <<: *acuan
    restart: unless-stopped
    # Running requests get 30 s to finish.
    stop_grace_period: 40s
    ports:
      - 127.0.0.1:3080:3080
    depends_on:
      migrate:
        condition: service_completed_successfully

volumes:
  data:
