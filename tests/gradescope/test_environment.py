"""What the bundle installs on Gradescope, whatever machine built it."""

import ast
import json
import re
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from gradescope import layout
from ottermark import OttermarkError
from ottermark.building import environment
from ottermark.libraries.requirement_lines import Listed, read_listed

REPOSITORY = "git+https://example.org/staff/course-tools.git"


def pin(name):
    return f"{name}=={metadata.version(name)}"


def files_for(lines, optional=()):
    listed = read_listed(lines, Path())
    files = environment.pinned(environment.needed([], listed), optional, listed)
    return {name.removesuffix(".txt"): text.splitlines() for name, text in files.items()}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a library look installed."""
    monkeypatch.syspath_prepend(tmp_path)

    def install(name, version="1.0", *, requires=(), origin=None, installer="pip"):
        (folder := tmp_path / f"{name.replace('-', '_')}-{version}.dist-info").mkdir()
        fields = [f"Name: {name}", f"Version: {version}"]
        fields += [f"Requires-Dist: {each}" for each in requires]
        (folder / "METADATA").write_text("\n".join(fields))
        (folder / "INSTALLER").write_text(installer)
        if origin:
            (folder / "direct_url.json").write_text(json.dumps(origin))

    return install


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    listed = ["otter-grader==5.1", "jupyterlab", "nbconvert[webpdf]", "tqdm<4"]
    built = layout.build(tmp_path_factory.mktemp("course"), requirements=listed)
    assert any("requires tqdm<4, but the bundle pins" in note for note in built.notes)
    with zipfile.ZipFile(built.bundle) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def pins_of(bundle):
    return (bundle["requirements.txt"] + bundle["constraints.txt"]).decode().split()


def test_the_pins_are_exact_and_lean(bundle):
    names = {each.partition("==")[0] for each in pins_of(bundle)}
    assert sorted(pins_of(bundle)) == sorted(map(pin, names))
    assert {"numpy", "ipython", "traitlets", "tqdm"} <= names
    assert not names & {"otter-grader", "ottermark", "nbconvert", "playwright", "flask", "pyzmq"}
    assert bundle["excluded.txt"].split() == [b"otter-grader", b"ottermark"]


def test_setup_installs_the_uv_that_the_project_is_tested_with(bundle):
    constraints = (Path(__file__).parents[2] / "constraints.txt").read_text().splitlines()
    (wanted,) = re.findall(r"\buv==\S+", bundle["setup.sh"].decode())
    assert wanted in constraints


def test_the_bundle_has_all_that_its_framework_imports(bundle):
    sources = {
        name.removeprefix("framework/").removesuffix(".py").removesuffix("/__init__"): text
        for name, text in bundle.items()
        if name.startswith("framework/")
    }
    assert not any(name.startswith("ottermark/building") for name in sources)
    pinned = {each.partition("==")[0] for each in pins_of(bundle)}
    providers = metadata.packages_distributions()
    imported = set()
    for name, text in sources.items():
        for node in ast.walk(ast.parse(text if name != "ottermark" else "")):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)

    def there(module):
        package = module.partition(".")[0]
        if package == "ottermark":
            return module.replace(".", "/") in sources
        libraries = set(map(canonicalize_name, providers.get(package, ())))
        return package in sys.stdlib_module_names or libraries & pinned

    # That one reads stock Otter's bundles, which bring their own scripts to Gradescope.
    assert {module for module in imported if not there(module)} <= {"ottermark.bundle.stock"}


@pytest.mark.parametrize(
    "line",
    [
        "tqdm",
        "  TQDM >= 4 , < 99  # progress bars",
        "tqdm~=4.0",
        "tqdm (>=4)",
        "tqdm=4",
        "conda-forge::tqdm=4.66.1=pyhd8ed1ab_0",
        "tqdm==4.66.1 --hash=sha256:00 --hash=sha256:11",
        "tqdm; python_version >= '3'",
        "tqdm @ file:///croot/tqdm_1716395931952/work",
        "git+https://example.org/tqdm/tqdm.git@v4",
        "git+ssh://git@example.org/tqdm/tqdm.git",
        "-e git+https://example.org/someone/fork.git#egg=tqdm",
        "https://example.org/wheels/tqdm-4.66.1-py3-none-any.whl",
        "./wheels/tqdm-4.66.1-py3-none-any.whl",
    ],
)
def test_however_a_library_is_listed_the_installed_version_is_pinned(line):
    assert files_for([line]) == files_for(["tqdm"])
    assert pin("tqdm") in files_for([line])["requirements"]


@pytest.mark.parametrize(
    "line",
    [
        "# a comment",
        "python=3.11",
        "pip",
        "Otter_Grader[grading]>=6",
        "git+https://example.org/ucbds-infra/otter-grader.git@abc123",
        "ottermark",
        "pywin32; sys_platform == 'win32'",
        "appnope; platform_machine == 'arm64'",
        "--pre",
        "-c pins.txt",
        "--find-links ./wheels",
    ],
)
def test_lines_that_add_nothing(line):
    assert files_for([line]) == files_for([])


def test_a_file_as_editors_save_it_with_includes_and_indexes(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "base.txt").write_text("click\n-r ../my requirements.txt\n")
    text = "\ufefftqdm==4.1 \\\r\n --hash=sha256:00\r\n\r\n-r more/base.txt\r\n"
    index = "--extra-index-url https://example.org/simple"
    (tmp_path / "my requirements.txt").write_bytes((text + index.replace(" ", "=")).encode())
    listed = read_listed("my requirements.txt", tmp_path)
    assert [each.name for each in listed.libraries] == ["tqdm", "click"]
    assert environment.pinned([], [], listed)["requirements.txt"].splitlines()[0] == index


def test_a_missing_requirements_file_is_named():
    with pytest.raises(OttermarkError, match="there is no requirements file 'numpy'"):
        files_for("numpy")


@pytest.mark.parametrize(
    ("line", "told", "added"),
    [
        ("numpy pandas", "'numpy pandas' in the ASSIGNMENT CONFIG does not name one", set()),
        ("-e .", "'-e .' in the ASSIGNMENT CONFIG does not name one", set()),
        ("not-installed>=2", "'not-installed>=2'", {"not-installed>=2"}),
        (REPOSITORY, REPOSITORY, {f"course-tools @ {REPOSITORY}"}),
    ],
)
def test_what_cannot_be_pinned_gets_a_note(line, told, added):
    (note,) = environment.notes([], read_listed([line], Path()))
    assert told in note
    assert set(files_for([line])["requirements"]) - set(files_for([])["requirements"]) == added


def test_a_missing_library_that_is_imported_is_named_with_its_address():
    with pytest.raises(OttermarkError, match=f"pip install .*{re.escape(REPOSITORY)}"):
        environment.needed(["course_tools"], read_listed([REPOSITORY], Path()))


def test_what_only_another_machine_had_is_not_installed():
    lines = ["_libgcc_mutex=0.1=main", "libgomp=9.3.0=h28_17", "absent @ file:///croot/work"]
    assert files_for(lines) == files_for([])


def test_what_only_this_machines_build_needs_is_not_required(install):
    built_in = {"url": "file:///croot/work", "dir_info": {}}
    needs = ["fast-math", "for-mac; sys_platform == 'darwin'", "plots; extra == 'all'", "ottermark"]
    install("arrays", "2.1+cpu", requires=needs, origin=built_in, installer="conda")
    for name in ("fast-math", "for-mac", "plots"):
        install(name)
    files, usual = files_for(["arrays[all]"]), files_for([])
    assert set(files["requirements"]) - set(usual["requirements"]) == {"arrays[all]==2.1"}
    assert set(files["constraints"]) - set(usual["constraints"]) == {"fast-math==1.0", "plots==1.0"}


def test_a_library_from_a_repository_is_pinned_to_its_commit(install):
    origin = {"url": REPOSITORY[4:], "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    install("course-tools", origin=origin | {"subdirectory": "python"})
    wanted = files_for([f"{REPOSITORY}@main"])["requirements"]
    assert f"course-tools @ {REPOSITORY}@abc#subdirectory=python" in wanted


@pytest.mark.parametrize("address", ["file:///home/staff/tools", "ssh://git@example.org/tools"])
def test_a_library_that_gradescope_cannot_reach_is_left_out_with_a_note(install, address):
    install("course-tools", origin={"url": address})
    listed, files = read_listed(["course-tools"], Path()), files_for(["course-tools"])
    assert "Gradescope cannot reach" in next(environment.notes([], listed))
    assert environment.needed([], listed) == ()
    assert [name for name, lines in files.items() if "course-tools" in str(lines)] == ["excluded"]


def test_imports_are_traced_to_their_libraries():
    found = environment.needed(["PIL", "mpl_toolkits", "yaml", "json"], Listed())
    assert found == (pin("matplotlib"), pin("pillow"), pin("pyyaml"))
    files = files_for([], optional=["yaml.loader", "not_installed"])
    assert set(files["requirements"]) - set(files_for([])["requirements"]) == {pin("pyyaml")}
