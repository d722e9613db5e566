"""What is kept between runs: bulk data in the lake, and what people query in Postgres."""
