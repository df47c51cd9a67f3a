# Set LABELSPACE_API_KEY and POSTGRES_PASSWORD (letters and digits), then: docker compose up --build
x-labelspace: &labelspace
  build: .
  init: true
  restart: unless-stopped
  environment:
    LABELSPACE_DATABASE_URL: postgresql://labelspace:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}@database/labelspace
    LABELSPACE_API_KEY: ${LABELSPACE_API_KEY:?Set LABELSPACE_API_KEY}
  volumes:
    - artefacts:/data
    - cache:/cache
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: labelspace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it initialises, the image answers on its socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "labelspace"]
      interval: 5s
      retries: 12

  api:
    <<: *labelspace
    command: ["serve", "--host", "0.0.0.0", "--port", "8000", "--no-worker"]
    ports:
      - "127.0.0.1:8000:8000"
    stop_grace_period: 35s

  worker:
    <<: *labelspace
    command: ["worker"]
    healthcheck:
      disable: true

volumes:
  database:
  artefacts:
  cache:
