# One host with HTTPS, PostgreSQL, Redis and workers. docs/deployment.md has the three variables.
name: facestudy

x-facestudy: &facestudy
  build: .
  init: true
  restart: unless-stopped
  volumes: [data:/data, models:/models]
  environment:
    FACESTUDY_URL: https://${DOMAIN:?Set DOMAIN in .env}
    FACESTUDY_SECRET_KEY: ${FACESTUDY_SECRET_KEY:?Set FACESTUDY_SECRET_KEY in .env}
    DATABASE_URL: postgresql://facestudy:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/facestudy
    REDIS_URL: redis://redis
    FORWARDED_ALLOW_IPS: "*" # Only the proxy is reachable from outside.
    # Passed on if they are set. Without them, the photos are in the volume `data`.
    FACESTUDY_STORAGE:
    AWS_ENDPOINT_URL:
    AWS_DEFAULT_REGION:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *facestudy
    command: [serve, --host, 0.0.0.0, --no-worker]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health/')"]
      interval: 30s

  worker:
    <<: *facestudy
    command: [worker]

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN}
      UPSTREAM: web:8000
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data, ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: facestudy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, facestudy]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # It holds nothing that must last.

volumes:
  data:
  models:
  database:
  certificates:
