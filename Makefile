PYTHON ?= python3
BIN := .venv/bin
RUNS ?= runs/demo

.PHONY: install demo test lint

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	@out="$(RUNS)/$$(date +%Y%m%d-%H%M%S)" && set -x && \
	$(BIN)/lmms_eval --tasks spatial_demo,spatial_demo_blind --model spatial_hf --device cpu \
		--model_args pretrained=HuggingFaceTB/SmolVLM-256M-Instruct,do_image_splitting=False \
		--log_samples --output_path "$$out" --verbosity WARNING && \
	$(BIN)/spatial-tasks score "$$out"/*/*_samples_spatial_demo.jsonl && \
	$(BIN)/spatial-tasks score "$$out"/*/*_samples_spatial_demo_blind.jsonl

test: install
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
