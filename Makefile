PYTHON ?= python3
BIN := .venv/bin
LEAN := .venv/lean/bin

.PHONY: all bench course sample data test gradescope notebooks programs similarity imported pictures lint lock clean

all: sample

# uv compiles nothing by default, and every process would then compile NumPy again.
.venv/ready: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[cluster]' --group course --group dev
	$(BIN)/python -m compileall -q autograder
	touch $@

course: .venv/ready
	$(BIN)/ottermark build

sample: course
	$(BIN)/python -m benchmarks.synthetic likelihood sample-class --students 12
	$(BIN)/ottermark grade dist/likelihood/autograder.zip sample-class

data: .venv/ready
	$(BIN)/python -m solutions.datasets

test: .venv/ready
	$(BIN)/pytest -n auto --dist loadfile

# Needs root, debootstrap and a network. docs/gradescope.md has the options.
gradescope: .venv/ready
	$(BIN)/pytest --verbose --capture=no tests/gradescope/in_image.py

# Runs each notebook below FOLDER in a real kernel and in the worker, and compares them.
notebooks: .venv/ready
	$(BIN)/python -m benchmarks.against_kernel '$(FOLDER)'

# Grades real students' programs with plain tests. FOLDER is the unzipped data of refactory.
programs: .venv/ready
	$(BIN)/python -m benchmarks.real_programs '$(FOLDER)'
	$(BIN)/python -m benchmarks.banned_sort '$(FOLDER)'

# Measures `ottermark similar` on the same data, beside copydetect.
similarity: course
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --group copydetect
	$(BIN)/python -m benchmarks.similarity.accuracy '$(FOLDER)'
	$(BIN)/python -m benchmarks.similarity.scale '$(FOLDER)'

# nbgrader has its own environment, since its dependencies would slow Otter's start by a second.
.venv/nbgrader/ready: .venv/ready
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/nbgrader
	$(BIN)/uv pip install --quiet --python .venv/nbgrader/bin/python --compile-bytecode \
		--constraint constraints.txt --group bench
	touch $@

# Imports each assignment of the nbgrader course in FOLDER, and compares scores with nbgrader's.
imported: .venv/nbgrader/ready .venv/lean/ready
	$(LEAN)/python -m benchmarks.against_nbgrader '$(FOLDER)'

# The tests' JupyterLab slows Otter's start in the same way, so the timings are taken without it.
.venv/lean/ready: .venv/ready
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/lean
	$(BIN)/uv pip install --quiet --python $(LEAN)/python --compile-bytecode \
		--constraint constraints.txt --editable . --group course scikit-learn
	touch $@

bench: .venv/nbgrader/ready .venv/lean/ready
	$(LEAN)/python -m benchmarks.side_by_side
	$(LEAN)/python -m benchmarks.machine_learning
	$(LEAN)/python -m benchmarks.large_class
	$(LEAN)/python -m benchmarks.variants

# Follows docs/walkthrough.md in Chromium, and takes every picture in docs/images again.
pictures: .venv/ready
	PYTHONPATH=.:tests $(BIN)/python tests/pictures.py

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin --follow-imports silent \
		--exclude 'confinement/(?!base|macos|paths)' autograder/ottermark
	$(BIN)/lint-imports

lock:
	echo uv | $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header \
		--no-annotate --all-extras --group bench --group copydetect --group course --group dev pyproject.toml - -o constraints.txt

clean:
	rm -rf dist graded sample-class
