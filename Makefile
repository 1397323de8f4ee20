PYTHON ?= python3
BIN := .venv/bin
RUNS ?= runs/demo
TEST_TOOLS := cachetools hypothesis markdown-it-py openpyxl playwright "pytest>=9" pytest-xdist statsmodels trustme
LOWEST_RENDERER := embreex==4.4.0 trimesh==4.4.0
PACKAGES := import sysconfig; print(sysconfig.get_path('purelib'))

.PHONY: install demo test test-lowest lint

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[agent,dev,generate,train]"
	touch $@

# VLMEvalKit's pins break some of lmms-eval's own tasks. This environment lies over .venv, and holds only what differs.
.venv-vlmeval/.installed: .venv/.installed
	$(PYTHON) -m venv --clear .venv-vlmeval
	$(BIN)/python -c "$(PACKAGES)" > "$$(.venv-vlmeval/bin/python -c "$(PACKAGES)")/base.pth"
	.venv-vlmeval/bin/python -m pip install --constraint constraints.txt --editable ".[vlmeval]"
	touch $@

# The install for analysis alone, with no host and no PyTorch, and with each dependency at its lowest version.
.venv-lowest/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	sed "s/>=/==/" requirements.txt > .venv-lowest/requirements.txt
	.venv-lowest/bin/python -m pip install --requirement .venv-lowest/requirements.txt $(LOWEST_RENDERER) $(TEST_TOOLS)
	.venv-lowest/bin/python -m pip install --no-deps --editable .
	touch $@

demo: install
	@out="$(RUNS)/$$(date +%Y%m%d-%H%M%S)" && set -x && \
	$(BIN)/lmms_eval --tasks spatial_demo,spatial_demo_blind --model spatial_hf --device cpu \
		--model_args pretrained=HuggingFaceTB/SmolVLM-256M-Instruct,do_image_splitting=False \
		--log_samples --output_path "$$out" --verbosity WARNING && \
	$(BIN)/spatial-tasks score "$$out" --task spatial_demo && \
	$(BIN)/spatial-tasks compare "$$out" && \
	$(BIN)/spatial-tasks report "$$out" --output "$$out/report.html"

test: install .venv-vlmeval/.installed
	$(BIN)/python -m pytest -n 2 --dist loadfile

test-lowest: .venv-lowest/.installed
	.venv-lowest/bin/python -m pytest -n 2 --dist loadfile --ignore tests/hosts --ignore tests/agent/test_perception.py \
		-m "not needs_host"

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
