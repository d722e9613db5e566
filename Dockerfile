# One image for Airflow and for Spark's master and workers. A driver and its executors need the same
# Spark, the same Python and the same textknn.
FROM apache/airflow:slim-3.4.1-python3.11

COPY --from=eclipse-temurin:17.0.15_6-jre-jammy /opt/java/openjdk /opt/java/openjdk
ENV JAVA_HOME=/opt/java/openjdk \
    TEXTKNN_HOME=/opt/airflow/textknn

COPY --chown=airflow:root pyproject.toml requirements.txt README.md /tmp/textknn/
COPY --chown=airflow:root plugins /tmp/textknn/plugins
COPY --chown=airflow:root include /tmp/textknn/include
COPY --chown=airflow:root dags /tmp/textknn/dags
COPY --chown=airflow:root dags /opt/airflow/dags

# Build with `--build-arg EXTRAS=[encoder]` for --encoder. Torch adds several gigabytes.
ARG EXTRAS=""
RUN pip install --no-cache-dir -c /tmp/textknn/requirements.txt "/tmp/textknn$EXTRAS" \
    && python -m textknn.services.warm_up \
    && mkdir -p "$TEXTKNN_HOME" /opt/airflow/encoders
