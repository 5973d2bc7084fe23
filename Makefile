PYTHON ?= python3
BIN := .venv/bin
SERVE_ARGS ?=

.PHONY: serve test test-lowest lint models figures bench

# The encoder is fetched here so that its download shows a progress bar.
serve: .venv/installed
	$(if $(FRACAS_MODEL),,$(BIN)/fracas models fetch)
	$(BIN)/fracas serve $(SERVE_ARGS)

# Tests start hundreds of processes, and often wait for them: hence the compiling, and more workers than cores.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q app
	$(BIN)/fracas models fetch
	$(BIN)/pytest -n 3 --dist worksteal $(TEST_ARGS)

# The tests again, on the oldest versions that pyproject.toml allows.
test-lowest: .venv/installed-dev
	$(BIN)/uv venv --quiet --clear .venv/lowest
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --no-deps pyproject.toml -o .venv/lowest/pins.txt
	$(BIN)/uv pip install --quiet --python .venv/lowest --constraint .venv/lowest/pins.txt --editable ".[dev]"
	.venv/lowest/bin/pytest -n 2 $(TEST_ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA holds sounds/, fights/ and films/; CLIPS holds film.csv, everyday.csv, shorts.csv, hockey.csv and their clips.
MODELS ?= default mm2013 mediaeval2014
models: .venv/installed
	for model in $(MODELS); do \
	  shorts=$$([ $$model != default ] || echo "$(CLIPS)/shorts.csv"); \
	  $(BIN)/fracas train "$(DATA)/sounds/labels.csv" "$(DATA)/fights/labels.csv" \
	    --calibrate-on "$(CLIPS)/film.csv" --calibrate-on "$(CLIPS)/everyday.csv" \
	    $${shorts:+--calibrate-on "$$shorts"} \
	    --credit "fights: Aktı, Tataroğlu and Ekenel, Vision-based Fight Detection from Surveillance Cameras, IPTA 2019; MIT" \
	    --credit "the calibration clips: third parties', model-labelled; used for fusion, thresholds and severity only" \
	    --recipe $$model --out models/$$model --overwrite || exit; \
	done

figures: .venv/installed
	$(BIN)/python benchmarks/accuracy.py "$(DATA)" "$(CLIPS)"
	$(BIN)/python benchmarks/robustness.py "$(CLIPS)/film.csv"

# PySceneDetect gets its own environment, since its OpenCV build clashes with the headless one.
bench: .venv/installed .venv/yardstick
	$(BIN)/python benchmarks/speed.py "$(FILM)" --scenedetect .venv/yardstick/bin/scenedetect $(BENCH_ARGS)

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed

.venv/yardstick: | $(BIN)/python
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet scenedetect || { rm -r $@; exit 1; }

$(BIN)/python:
	$(PYTHON) -m venv .venv
