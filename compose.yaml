# docker compose up                  Kafka and the streaming job
# docker compose run --rm producer   10,000,000 orders; takes produce's options
# docker compose run --rm verify     waits for the job, then audits it
# docker compose run --rm kiosko ... any other command
# docker compose up postgres-job     a job with its dimensions in PostgreSQL, which publishes to a topic
#
# docs/docker.md explains the KIOSKO_* variables. The memory limits add up to 6 GB.

x-kiosko: &kiosko
  image: localhost/kiosko:latest
  build:
    context: .
    dockerfile: docker/Dockerfile
  init: true
  environment:
    KIOSKO_BOOTSTRAP_SERVERS: kafka:19092
    KIOSKO_DUPLICATE_WINDOW: ${KIOSKO_DUPLICATE_WINDOW:-}
    KIOSKO_PIPELINE: ${KIOSKO_PIPELINE:-}
    KIOSKO_PLUGINS: ${KIOSKO_PLUGINS:-}
    KIOSKO_REGISTRY_AUTH:
  volumes:
    - tables:/data
    - ${KIOSKO_FILES:-.}:/files
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    # Built from Kafka's jars: the apache/kafka image can lose transaction markers on a restart (KAFKA-20734).
    image: localhost/kiosko-kafka:latest
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: kafka
    init: true
    restart: unless-stopped
    mem_limit: 1024m
    ports:
      - 127.0.0.1:${KIOSKO_KAFKA_PORT:-9092}:9092
    environment:
      CLUSTER_ID: a2lvc2tvLWNvbXBvc2UtMQ
      KAFKA_HEAP_OPTS: -Xms256m -Xmx512m
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${KIOSKO_KAFKA_PORT:-9092},CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_NUM_PARTITIONS: 12
      KAFKA_MESSAGE_MAX_BYTES: 9437184
      KAFKA_LOG_CLEANER_DEDUPE_BUFFER_SIZE: 16777216
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A controlled shutdown would leave partitions leaderless while transaction markers are still being
      # written, and there is no other broker to take over leadership.
      KAFKA_CONTROLLED_SHUTDOWN_ENABLE: "false"
      # Kafka's internal topics default to three replicas, which would make transactions hang on one broker.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 4
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      # Kafka opens this port at the very end of its start-up.
      test: bash -c 'exec 3<>/dev/tcp/127.0.0.1/19092'
      interval: 3s
      timeout: 10s
      retries: 40
      start_period: 30s

  job:
    <<: *kiosko
    # Through a shell, since Compose 1 cannot leave an option out when its variable is not set.
    entrypoint:
      - bash
      - -c
      - 'exec kiosko "$$@" $${KIOSKO_DUPLICATE_WINDOW:+"--duplicate-window=$$KIOSKO_DUPLICATE_WINDOW"}'
      - kiosko
    command: [enrich, "--metrics=0.0.0.0:9464"]
    restart: unless-stopped
    stop_grace_period: 45s
    mem_limit: ${KIOSKO_JOB_MEMORY:-2816m}
    ports:
      - 127.0.0.1:${KIOSKO_UI_PORT:-4040}:4040
      - 127.0.0.1:${KIOSKO_METRICS_PORT:-9464}:9464
    healthcheck:
      # Bash is the image's only HTTP client. Keep this a string: in list form it always passes on Podman.
      test: bash -c "exec 3<>/dev/tcp/127.0.0.1/9464 && printf 'GET /health HTTP/1.0\r\n\r\n' >&3 && grep -q '^HTTP/1.. 200' <&3"
      interval: 10s
      timeout: 10s
      retries: 6
      start_period: 60s

  producer:
    <<: *kiosko
    profiles: [tools]
    entrypoint: [kiosko, produce]
    mem_limit: 768m

  verify:
    <<: *kiosko
    profiles: [tools]
    entrypoint: [kiosko, verify, --wait=1m]
    mem_limit: 1536m

  kiosko:
    <<: *kiosko
    profiles: [tools]
    mem_limit: 1536m

  postgres:
    image: postgres:17
    profiles: [postgres]
    mem_limit: 256m
    environment:
      POSTGRES_USER: kiosko
      POSTGRES_PASSWORD: ${KIOSKO_DB_PASSWORD:-kiosko}
    volumes:
      - ./docker/postgres/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is off while the tables are first filled.
      test: pg_isready -h 127.0.0.1 -U kiosko
      interval: 3s
      timeout: 10s
      retries: 40

  postgres-job:
    <<: *kiosko
    profiles: [postgres]
    command: [enrich, "--out=/data/priced"]
    restart: unless-stopped
    stop_grace_period: 45s
    mem_limit: 2g
    environment:
      KIOSKO_BOOTSTRAP_SERVERS: kafka:19092
      KIOSKO_PIPELINE: /files/pipeline.yaml
      SHOP_DB_URL: jdbc:postgresql://postgres/kiosko
      SHOP_DB_PASSWORD: ${KIOSKO_DB_PASSWORD:-kiosko}
    volumes:
      - tables:/data
      - ./docker/postgres:/files:ro
    depends_on:
      kafka:
        condition: service_healthy
      postgres:
        condition: service_healthy

volumes:
  kafka:
  postgres:
  tables:
