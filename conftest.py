FIXTURES = ("postgres", "hdfs", "cluster", "site", "corpus", "hotline", "records", "released")
FIXTURES += ("encoders",)
pytest_plugins = [f"tests.fixtures.{name}" for name in FIXTURES]
