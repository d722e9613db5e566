"""The HTML report, and the templates, styles and charts that the pages share with it."""
