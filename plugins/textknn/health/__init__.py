"""How each corpus is doing: the one description that `textknn status` and the Overview show."""
