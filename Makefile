PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PEERS := torch jax iree-opt

.PHONY: demo test test-peers test-all test-neon lint docs bench

demo: $(VENV)/.has-onnx
	@echo "== The faulty MobileNet stem"
	$(BIN)/convir-opt --verify-shapes examples/mobilenet_stem.bad.mlir; test $$? -eq 1
	@echo "== The right one: verify it, lower it, and run it in both engines"
	$(BIN)/convir check examples/mobilenet_stem.mlir
	$(BIN)/convir-opt --lower-to-loops examples/mobilenet_stem.mlir
	$(BIN)/convir run examples/mobilenet_stem.mlir --engine interpreter
	$(BIN)/convir run examples/mobilenet_stem.mlir --engine native

test test-peers test-all:
	$(BIN)/lit --succinct --verbose --workers $(JOBS) test/lit
	$(BIN)/pytest --quiet --numprocesses $(JOBS) --dist worksteal $(SELECTED) \
		$(addprefix --require=,$(REQUIRED))

# `test` leaves out the slow tests, and those against a peer that is not installed. The others
# install their peers, and fail if one is skipped.
test: $(VENV)/.has-dev
test: SELECTED := -m "not slow"
test-peers: $(VENV)/.has-peers
test-peers: REQUIRED := $(PEERS)
test-all: $(VENV)/.has-all-peers
test-all: REQUIRED := $(PEERS) tensorflow ai_edge_litert onnxscript mlir-opt

# Needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
test-neon: $(VENV)/.has-dev
	$(BIN)/pytest --quiet --numprocesses $(JOBS) --dist worksteal --qemu -k neon test/unit/native

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports

# Rewrites what the manual takes from the source. A test fails while that is stale.
docs: $(VENV)/.has-onnx
	$(BIN)/python docs/list_ops.py
	$(BIN)/convir explain --markdown > docs/diagnostics.md

bench: $(VENV)/.has-bench $(VENV)/.has-engines
	$(BIN)/python bench/kernels.py
	$(BIN)/python bench/networks.py
	$(BIN)/python bench/first_result.py
	$(BIN)/python bench/interpreter.py
	$(BIN)/python bench/check_speed.py
	$(BIN)/python bench/shape_query.py
	$(BIN)/python bench/causes.py

# Without their requirements, since OpenVINO's would report each import over the network.
$(VENV)/.has-engines: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps openvino pnnx mnn
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@# As pip does for an ordinary install; where Python may not cache it, compiling outlasts a check.
	$(BIN)/python -m compileall -q convir/ convir/passes/
	@touch $@
