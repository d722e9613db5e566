"""The pages inside Airflow. They are rendered on the server, with no script."""
