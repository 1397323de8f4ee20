PYTHON ?= python3
BIN := .venv/bin
RUNS ?= runs/demo
TEST_TOOLS := cachetools hypothesis markdown-it-py openpyxl playwright "pytest>=9" pytest-xdist statsmodels trustme
LOWEST_RENDERER := embreex==4.4.0 trimesh==4.4.0
PACKAGES := import sysconfig; print(sysconfig.get_path('purelib'))

ON_OLD_LIBRARIES := tests/data tests/checks tests/training tests/publish tests/running/test_dry_run.py \
	tests/tasks/test_mmsi.py tests/tasks/test_own_tasks.py tests/hosts/test_headline.py tests/hosts/test_in_memory.py \
	tests/hosts/test_native_video.py
FORK := lmms-eval==0.2.4

.PHONY: install demo test-quick test test-slow test-lowest test-old lint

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

# A farm's old libraries, laid over .venv. Installing our package there must leave every one of them as it is.
.venv-old/.installed: .venv/.installed constraints-old.txt
	$(PYTHON) -m venv --clear .venv-old
	$(BIN)/python -c "$(PACKAGES)" > "$$(.venv-old/bin/python -c "$(PACKAGES)")/base.pth"
	.venv-old/bin/python -m pip install --requirement constraints-old.txt
	.venv-old/bin/python -m pip freeze --exclude spatial-tasks > .venv-old/before.txt
	.venv-old/bin/python -m pip install --editable ".[agent,generate]"
	.venv-old/bin/python -m pip freeze --exclude spatial-tasks | diff .venv-old/before.txt -
	touch $@

# An old lmms-eval over those old libraries. Our package cannot be imported there.
.venv-fork/.installed: .venv-old/.installed
	$(PYTHON) -m venv --clear .venv-fork
	{ .venv-old/bin/python -c "$(PACKAGES)"; $(BIN)/python -c "$(PACKAGES)"; } \
		> "$$(.venv-fork/bin/python -c "$(PACKAGES)")/base.pth"
	.venv-fork/bin/python -m pip install --no-deps $(FORK) sqlitedict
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

test-quick: install
	$(BIN)/python -m pytest -n 2 --dist loadfile --quick

test: install .venv-vlmeval/.installed .venv-fork/.installed
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow"

test-slow: install .venv-vlmeval/.installed
	$(BIN)/python -m pytest -n 2 --dist loadfile -m slow

test-lowest: .venv-lowest/.installed
	.venv-lowest/bin/python -m pytest -n 2 --dist loadfile --ignore tests/hosts --ignore tests/agent/test_perception.py \
		-m "not needs_host"

# The Hub's newer client, which lies below, has a plugin for pytest that the older one lacks.
test-old: .venv-old/.installed
	.venv-old/bin/python -m pytest -n 2 --dist loadfile -p no:huggingface_hub $(ON_OLD_LIBRARIES)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
