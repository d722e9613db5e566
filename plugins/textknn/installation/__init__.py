"""The private installation: our own Postgres and Airflow, started and stopped on loopback."""
