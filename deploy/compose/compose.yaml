# The whole facility on one host. See docs/facility.md.
name: topmast

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-environment: &environment
  TOPMAST_HOST: 0.0.0.0
  TOPMAST_TLS_CERT: /tls/tls.crt
  TOPMAST_TLS_KEY: /tls/tls.key
  TOPMAST_CA: /tls/ca.crt
  TOPMAST_NATS_URL: tls://nats:4222
  TOPMAST_NATS_USER: ${TOPMAST_NATS_USER:?pass --env-file secrets/credentials.env}
  TOPMAST_NATS_PASSWORD: ${TOPMAST_NATS_PASSWORD:?}
  TOPMAST_MINIO_URL: https://minio:9000
  TOPMAST_MINIO_USER: ${TOPMAST_MINIO_USER:?}
  TOPMAST_MINIO_PASSWORD: ${TOPMAST_MINIO_PASSWORD:?}
  TOPMAST_METRICS_TOKEN: ${TOPMAST_METRICS_TOKEN:?}
  TOPMAST_TRITON: ${TOPMAST_TRITON:-}
  TOPMAST_TRITON_TOKEN: ${TOPMAST_TRITON_TOKEN:?}
  TOPMAST_THREADS: ${TOPMAST_THREADS:-}
  TOPMAST_RETENTION_DAYS: ${TOPMAST_RETENTION_DAYS:-}

x-service: &service
  <<: *hardened
  image: topmast:0.1.0
  pull_policy: never
  init: true
  environment: *environment
  volumes: ["./secrets/tls:/tls:ro", /tmp]
  depends_on: [nats, minio]
  stop_grace_period: 330s

services:
  gateway:
    <<: *service
    build: ../..
    command: [serve, gateway]
    ports: ["${TOPMAST_PUBLISH:-127.0.0.1:7400}:7400"]
  orchestrator: { <<: *service, command: [serve, orchestrator] }
  detector: { <<: *service, command: [serve, detector] }
  tracer: { <<: *service, command: [serve, tracer] }
  assembler: { <<: *service, command: [serve, assembler] }
  fitter: { <<: *service, command: [serve, fitter] }
  refiner: { <<: *service, command: [serve, refiner] }
  scorer: { <<: *service, command: [serve, scorer] }

  # Start it with `--profile triton`, and set TOPMAST_TRITON=triton:7400.
  triton:
    <<: *service
    profiles: [triton]
    image: topmast-triton:0.1.0
    build: { context: ../.., target: triton }
    shm_size: 2gb
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  nats:
    <<: *hardened
    image: nats:2.9-alpine
    command: [--config, /nats.conf]
    environment:
      TOPMAST_NATS_USER: ${TOPMAST_NATS_USER:?}
      TOPMAST_NATS_PASSWORD: ${TOPMAST_NATS_PASSWORD:?}
    volumes: ["./secrets/tls:/tls:ro", "../k8s/files/nats.conf:/nats.conf:ro", "nats:/data"]

  minio:
    <<: *hardened
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    command: [server, --certs-dir, /tmp/certs, /data]
    environment:
      MINIO_ROOT_USER: ${TOPMAST_MINIO_USER:?}
      MINIO_ROOT_PASSWORD: ${TOPMAST_MINIO_PASSWORD:?}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    tmpfs: [/tmp]
    volumes:
      - ./secrets/tls/tls.crt:/tmp/certs/public.crt:ro
      - ./secrets/tls/tls.key:/tmp/certs/private.key:ro
      - minio:/data

volumes:
  nats:
  minio:
