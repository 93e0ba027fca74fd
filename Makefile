# Each target installs what it needs, uv included, inside this folder.
UV := $(or $(shell command -v uv),$(CURDIR)/.tools/bin/uv)
export PATH := $(dir $(UV)):$(PATH)
export SAM_CLI_TELEMETRY := 0
RUN := $(UV) run --extra local

.PHONY: demo test lint soak bench check-aws pin

demo: $(UV)
	@$(RUN) --quiet --no-dev sqsd-lambda local --demo

test: lint
	$(RUN) pytest -n 3 --dist loadfile

lint: $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) cfn-lint template.yaml

soak: $(UV)
	$(RUN) python -m tests.simulation.soak

bench: $(UV)
	$(RUN) python -m benchmarks

check-aws: $(UV)
	$(RUN) python -m checks.aws_account

pin: $(UV)
	$(UV) pip compile --quiet --group layer --python-version 3.13 --python-platform aarch64-manylinux_2_34 \
		--generate-hashes --no-header --no-annotate -o layers/core/requirements.txt

# From outside this folder, where pyenv would insist on .python-version before uv can fetch it.
$(CURDIR)/.tools/bin/uv:
	cd / && python3 -m pip install --quiet --target "$(CURDIR)/.tools" uv==0.14.0
