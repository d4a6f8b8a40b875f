# A board at http://localhost:8080. `docker compose logs serve` has the link to join it.
# See docs/team.md before you open it to other machines.
x-voter: &voter
  build: .
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy

x-database: &database
  DATABASE_URL: postgres://voter:${POSTGRES_PASSWORD:-voter}@postgres/voter

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: voter
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-voter}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=voter]
      interval: 5s

  serve:
    <<: *voter
    command: [serve]
    environment:
      <<: *database
      VOTER_IDENTITY: ${VOTER_IDENTITY:-}
      VOTER_USER_HEADER: ${VOTER_USER_HEADER:-}
      VOTER_TOKEN: ${VOTER_TOKEN:-}
    ports:
      - 127.0.0.1:8080:8080

  resolve:
    <<: *voter
    command: [resolve]
    environment: *database
    # The image's check asks for a port, and the resolver has none.
    healthcheck:
      disable: true

volumes:
  data:
