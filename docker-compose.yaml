# Postgres, Airflow, a Spark cluster and HDFS. Run `make .env` first: see docs/deployment.md.
# It needs Compose 2.23.1 or later, for the `content` of a config.
name: textknn

x-health: &health
  interval: 10s
  timeout: 30s
  retries: 12
  start_period: 30s

# Only airflow-init builds the image, because builds of one tag in parallel collide. The services
# that share it start after airflow-init, and never ask a registry for it.
x-image: &image
  image: textknn:0.2.0.dev0
  pull_policy: never
  restart: unless-stopped

x-airflow: &airflow
  <<: *image
  environment: &airflow-environment
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__PARALLELISM: "6"
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run make .env}
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /opt/airflow/textknn/passwords.json
    AIRFLOW__API__SECRET_KEY: ${API_KEY:?run make .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run make .env}
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${AIRFLOW_DB_PASSWORD:?run make .env}@postgres/airflow
    HF_HOME: &encoders /opt/airflow/encoders
    TEXTKNN_POSTGRES: postgresql://textknn:${TEXTKNN_DB_PASSWORD:?run make .env}@postgres/textknn
    TEXTKNN_LAKE: hdfs://namenode:8020/textknn
    TEXTKNN_SPARK_MASTER: spark://spark-master:7077
    TEXTKNN_SPARK_CONF: >-
      {"spark.driver.host": "scheduler", "spark.driver.bindAddress": "0.0.0.0",
      "spark.hadoop.dfs.replication": "1", "spark.executor.memory": "2g",
      "spark.authenticate": "true", "spark.authenticate.secret": "${SPARK_SECRET:?run make .env}"}
  volumes:
    - home:/opt/airflow/textknn
    - logs:/opt/airflow/logs
    - encoders:/opt/airflow/encoders
    - type: bind
      source: ${SOURCES:-./plugins/textknn/demo}
      target: /sources
      read_only: true
      # A mistyped folder is an error, and not an empty source.
      bind: { create_host_path: false }
  depends_on:
    airflow-init: { condition: service_completed_successfully }

x-spark: &spark
  <<: *image
  # Airflow's entrypoint would wait for a database.
  entrypoint: [/usr/bin/dumb-init, --, spark-class]
  environment:
    SPARK_DAEMON_JAVA_OPTS: >-
      -Dspark.authenticate=true -Dspark.authenticate.secret=${SPARK_SECRET:?run make .env}
      -Dspark.master.rest.enabled=false -Dspark.worker.cleanup.enabled=true
    HF_HOME: *encoders
  volumes: [encoders:/opt/airflow/encoders]
  depends_on:
    airflow-init: { condition: service_completed_successfully }

x-hadoop: &hadoop
  image: apache/hadoop:3.4.1
  restart: unless-stopped
  environment: &hadoop-environment
    CORE-SITE.XML_fs.defaultFS: hdfs://namenode:8020
    CORE-SITE.XML_hadoop.tmp.dir: /data
    HDFS-SITE.XML_dfs.replication: "1"
    # Without Kerberos, HDFS believes any user name. So no port of it is published.
    HDFS-SITE.XML_dfs.permissions.enabled: "false"

services:
  postgres:
    image: postgres:17.6
    # Parallel queries need more than Docker's 64 MB.
    shm_size: 1gb
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make .env}
    configs:
      - { source: databases, target: /docker-entrypoint-initdb.d/databases.sql }
    volumes: [postgres:/var/lib/postgresql/data]
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    healthcheck:
      <<: *health
      # Over TCP, because the server that runs the first script listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, postgres]

  airflow-init:
    <<: *airflow
    build:
      context: .
      args: { EXTRAS: "${EXTRAS:-}" }
    pull_policy: build
    restart: "no"
    environment:
      <<: *airflow-environment
      PASSWORDS: '{"admin": "${ADMIN_PASSWORD:?run make .env}"}'
    command:
      - bash
      - -c
      - airflow db migrate && umask 077 && echo "$$PASSWORDS" > "$$TEXTKNN_HOME/passwords.json"
    depends_on:
      postgres: { condition: service_healthy }

  api-server:
    <<: *airflow
    command: [api-server]
    ports: ["127.0.0.1:${WEB_PORT:-8080}:8080"]
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://localhost:8080/api/v2/version"]

  dag-processor:
    <<: *airflow
    command: [dag-processor]
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  scheduler:
    <<: *airflow
    command: [scheduler, --skip-serve-logs]
    depends_on:
      api-server: { condition: service_healthy }
      spark-worker: { condition: service_healthy }
      datanode: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local]

  # Started only by `docker compose --profile serve up`, once .env names a corpus.
  serve:
    <<: *airflow
    profiles: [serve]
    entrypoint: [/usr/bin/dumb-init, --, textknn]
    # Every address of the container. The host publishes the port on loopback alone.
    command: [serve, "--corpus=${SERVE_CORPUS:-}", --host=0.0.0.0, --port=8000]
    environment:
      <<: *airflow-environment
      TEXTKNN_SERVE_TOKEN: ${SERVE_TOKEN:-}
    ports: ["127.0.0.1:${SERVE_PORT:-8000}:8000"]
    stop_grace_period: 20s
    depends_on:
      airflow-init: { condition: service_completed_successfully }
      datanode: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://localhost:8000/health"]

  spark-master:
    <<: *spark
    hostname: spark-master
    command: [org.apache.spark.deploy.master.Master, --host, spark-master]
    healthcheck:
      <<: *health
      test: [CMD, curl, --fail, --silent, "http://spark-master:8080/json/"]

  spark-worker:
    <<: *spark
    command:
      - org.apache.spark.deploy.worker.Worker
      - --cores
      - "2"
      - --memory
      - "3g"
      - --work-dir
      - "/tmp/spark"
      - spark://spark-master:7077
    deploy: { replicas: 2 }
    depends_on:
      spark-master: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'curl --fail --silent "http://$$(hostname):8081/json/"']

  namenode:
    <<: *hadoop
    hostname: namenode
    command: [hdfs, namenode]
    environment:
      <<: *hadoop-environment
      ENSURE_NAMENODE_DIR: /data/dfs/name
    volumes: [namenode:/data]
    healthcheck:
      <<: *health
      test: [CMD, hdfs, dfsadmin, -safemode, get]

  datanode:
    <<: *hadoop
    hostname: datanode
    command: [hdfs, datanode]
    volumes: [datanode:/data]
    depends_on:
      namenode: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "hdfs dfsadmin -report -live | grep -q 'Live datanodes (1)'"]

configs:
  databases:
    content: |
      CREATE ROLE airflow LOGIN PASSWORD '${AIRFLOW_DB_PASSWORD:?run make .env}';
      CREATE DATABASE airflow OWNER airflow;
      CREATE ROLE textknn LOGIN PASSWORD '${TEXTKNN_DB_PASSWORD:?run make .env}';
      CREATE DATABASE textknn OWNER textknn;

volumes:
  postgres:
  home:
  logs:
  encoders:
  namenode:
  datanode:
