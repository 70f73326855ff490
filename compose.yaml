# Kafka, the owning process and two workers. Produce turns to localhost:9092, topic assistant-turns.
#
#   DASHBOARD_TOKEN=$(openssl rand -hex 16) docker compose up --build
#
# Then sign in at http://localhost:8787 with that token.

x-groundwatch: &groundwatch
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    topic:
      condition: service_completed_successfully
  environment:
    GROUNDWATCH_KAFKA_BOOTSTRAP_SERVERS: kafka:19092
    GROUNDWATCH_KAFKA_TOPIC: assistant-turns
    GROUNDWATCH_KAFKA_RESULTS_TOPIC: groundwatch-results
    GROUNDWATCH_WEB_HOST: 0.0.0.0
    GROUNDWATCH_WEB_TOKENS: admin=${DASHBOARD_TOKEN:?set it to 16 or more random characters}
    SLACK_WEBHOOK_URL: ${SLACK_WEBHOOK_URL:-}

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: OUTSIDE://:9092,INSIDE://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: OUTSIDE://localhost:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: OUTSIDE:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  topic:
    image: apache/kafka:4.1.0
    depends_on: [kafka]
    restart: on-failure
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists
      --topic assistant-turns --partitions 6 --config retention.ms=1209600000

  groundwatch:
    <<: *groundwatch
    ports: ["127.0.0.1:8787:8787"]
    volumes: ["data:/data", "models:/home/groundwatch/.cache"]

  worker:
    <<: *groundwatch
    command: worker
    volumes: ["models:/home/groundwatch/.cache"]
    deploy:
      replicas: 2

volumes:
  kafka:
  data:
  models:
