"""One module for each DAG task. Its `run` is a plain function, and tasks pass each other ids.

Every stage can be run again, even beside an earlier attempt that is still alive: the first to
commit wins, and the other's files are deleted. `textknn.settings.stages` lists them. The
modules `attempt`, `backlog`, `roles` and `failure` are not stages, and serve those that are.
"""
