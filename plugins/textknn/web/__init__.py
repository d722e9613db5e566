"""The pages inside Airflow. They are rendered on the server, and scripts only speed them up."""
