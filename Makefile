PYTHON ?= python3
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)

.PHONY: install demo test test-local lint lock crds kind-up kind-down

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet uv
	$(VENV)/bin/uv pip install --quiet --native-tls --python $(VENV) -r requirements.lock --editable .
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

lock: install
	$(VENV)/bin/uv pip compile --quiet --native-tls --universal --python-version 3.11 --no-header --no-annotate \
		--extra operator --group dev pyproject.toml -o requirements.lock

crds: install
	$(VENV)/bin/python -m ebbtide_operator.kube.crds crds charts/ebbtide/crds

kind-up:
	mkdir -p .ebbtide/shared && chmod 1777 .ebbtide/shared
	kind create cluster --name ebbtide --config tests/cluster/kind.yaml --wait 120s

kind-down:
	kind delete cluster --name ebbtide
