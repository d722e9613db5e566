# Needs only Python 3.11 or later. The first target that you run creates .venv.

PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
WORKERS ?= 2
DEMO := plugins/textknn/demo/hotline.csv

# uv installs in a tenth of pip's time. It is told of pip's mirror, and pip takes over if it fails.
INDEX = $${PIP_INDEX_URL:-$$($(BIN)/python -m pip config get global.index-url 2>/dev/null)}
install = { index="$(INDEX)"; [ -z "$$index" ] || export UV_DEFAULT_INDEX="$${UV_DEFAULT_INDEX:-$$index}"; \
	UV_SYSTEM_CERTS=1 $(BIN)/uv pip install --quiet --compile-bytecode -p .venv -c requirements.txt -e '$(1)'; } \
	|| $(BIN)/python -m pip install -c requirements.txt -e '$(1)'

# A file's tests share servers, so each file stays in one worker. WORKERS=0 runs them in turn.
PYTEST := $(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder

QUICK := $(addprefix tests/,readers text features knn api writers)

.PHONY: demo install install-encoder test test-quick test-slow lint lock

# The shell reads SOURCE and CORPUS from the environment, so any path is safe. make passes on those
# that were given. `export` would also pass the others, as empty, to every program that it starts.
demo: install  ## The whole job on the demo corpus, or on SOURCE=path as the corpus CORPUS=name
	@source="$${SOURCE:-$(DEMO)}"; name=demo; \
	[ -z "$$SOURCE" ] || name="demo-$$(printf %s "$$SOURCE" | cksum | cut -d' ' -f1)"; \
	$(BIN)/textknn run "$$source" --corpus "$${CORPUS:-$$name}"

install: .venv/.installed

install-encoder: .venv/.encoder  ## Also the libraries that --encoder needs

test: .venv/.dev  ## Everything but the slow suites, with real Spark, Postgres and Airflow tasks
	$(PYTEST) -m "not slow"

test-quick: .venv/.dev  ## From reading to answers, with no service, in under a minute
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(QUICK) \
		-m "not (slow or spark or postgres or airflow or corpora)"

test-slow: .venv/.dev .venv/.encoder  ## The scheduler, faults, HDFS, a cluster, a browser and encoders
	$(PYTEST) -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv  ## Pin anew what pyproject.toml asks for
	UV_SYSTEM_CERTS=1 $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-annotate --custom-compile-command "make lock" -o requirements.txt pyproject.toml

$(BIN)/uv:
	@[ -n "$(PYTHON)" ] || { echo "textknn needs Python 3.11 or later: make PYTHON=path" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing into .venv"
	@$(call install,.)
	@$(BIN)/python -m compileall -q plugins
	@echo "Compiling the numeric kernels, once"
	@$(BIN)/python -m textknn.services.warm_up
	@touch $@

.venv/.dev: .venv/.installed
	@$(call install,.[dev])
	@touch $@

# By pip, which takes torch's CPU build from any index or folder of wheels that it is set up to use.
# uv would always fetch the gigabytes of the CUDA build.
.venv/.encoder: .venv/.installed
	@$(BIN)/python -m pip install --quiet -c requirements.txt torch
	@$(BIN)/python -m pip install --quiet -c requirements.txt -e '.[encoder]'
	@touch $@

# What docker-compose.yaml reads: generated secrets, and the folder of exports, from SOURCES=path.
.env:
	@$(PYTHON) $(dir $(firstword $(MAKEFILE_LIST)))docker/write_env.py
