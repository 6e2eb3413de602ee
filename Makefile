PYTHON ?= python3
VENV := .venv
BENCH := .ebbtide/bench
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: install demo test test-local lint bench lock crds kind-up kind-down

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet "uv>=0.14"
	$(VENV)/bin/uv pip install --quiet --system-certs --python $(VENV) -r requirements.lock --editable .
	touch $@

demo: install
	$(VENV)/bin/ebbtide demo

test: install
	$(VENV)/bin/pytest

test-local: install
	$(VENV)/bin/pytest -m "not cluster"

lint: install
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Devito pins older libraries, so it gets an environment of its own.
bench: install
	$(VENV)/bin/uv venv --quiet --allow-existing --python $(VENV) $(BENCH)
	$(VENV)/bin/uv pip install --quiet --system-certs --python $(BENCH) --group bench --editable .
	unshare --map-root-user --net $(BENCH)/bin/python benchmarks/wave_kernel.py

lock: install
	$(VENV)/bin/uv pip compile --quiet --system-certs --universal --python-version 3.11 --no-header --no-annotate \
		--extra operator --group dev pyproject.toml -o requirements.lock

crds: install
	$(VENV)/bin/python -m ebbtide_operator.kube.crds crds charts/ebbtide/crds

kind-up:
	mkdir -p .ebbtide/shared && chmod 1777 .ebbtide/shared
	kind create cluster --name ebbtide --config tests/cluster/kind.yaml --wait 120s

kind-down:
	kind delete cluster --name ebbtide
