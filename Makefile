BIN := .venv/bin
CORE := src/husky_coach_core
# By default, the first name that is not taken.
RUN ?= $(shell n=1; while [ -e runs/coached-$$n ]; do n=$$((n + 1)); done; echo runs/coached-$$n)
RUN := $(RUN)

.PHONY: train test test-core test-ros test-slow lint shipped-policy FORCE

train: .venv/.train
	$(BIN)/husky-coach train --out "$(RUN)" $(TRAIN_OPTIONS)
	$(BIN)/husky-coach evaluate "$(RUN)" --suite unseen

# The ROS tests mostly wait in real time, so the core's run beside them, at a lower priority.
test: lint
	$(MAKE) --jobs 2 --keep-going --output-sync --no-print-directory test-core test-ros

test-core: .venv/.dev
	nice -n 19 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow"
	@echo "Left out the tests marked slow, which train for minutes or start a Ray cluster: make test-slow runs them."

test-ros:
	tests/run-ros-tiers

test-slow: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --config-file src/husky_coach_nodes/mypy.ini --cache-dir .mypy_cache/nodes & nodes=$$!; \
	  $(BIN)/mypy $(CORE)/husky_coach_core examples/own_learner/own_learner.py; core=$$?; wait $$nodes && exit $$core
	$(BIN)/lint-imports --no-logo

shipped-policy: .venv/.train
	$(BIN)/husky-coach train --seed 0 --out "$(RUN)"
	cp "$(RUN)/policy.onnx" $(CORE)/husky_coach_core/policy/shipped.onnx

# An environment with an unsupported or missing interpreter is replaced.
.venv/pyvenv.cfg: $(shell scripts/create-venv --check || echo FORCE)
	@PYTHON="$(PYTHON)" scripts/create-venv

.venv/.train: $(CORE)/setup.py .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable "$(CORE)[train]"
	touch $@

.venv/.dev: $(CORE)/setup.py .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --editable "$(CORE)[dev]"
	touch $@ .venv/.train
