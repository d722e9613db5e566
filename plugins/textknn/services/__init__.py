"""What the DAG files use: the DAG factory, its tasks and forms, and the Spark driver they share."""
