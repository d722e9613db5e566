FIXTURES = ("postgres", "hdfs", "cluster", "site", "corpus", "hotline", "records", "released")
pytest_plugins = [f"tests.fixtures.{name}" for name in FIXTURES]
