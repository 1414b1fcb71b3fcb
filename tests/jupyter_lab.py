"""Real JupyterLab in a browser, as a student has it."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

# Autosave would hide an export that does not save, and the rest would reach for the internet.
SETTINGS = {
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def jupyter_lab(browser, home, own):
    """A page on the folder ``home``, where Ottermark cannot be imported. ``own`` is Jupyter's."""
    for name, settings in SETTINGS.items():
        (path := own / "lab" / "user-settings" / f"{name}.jupyterlab-settings").parent.mkdir(
            parents=True
        )
        path.write_text(json.dumps(settings))
    (own / "ottermark.py").write_text("raise ModuleNotFoundError('ottermark')")
    token = secrets.token_hex(16)
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = "--no-browser --allow-root --ip=127.0.0.1 --port=0 --expose-app-in-browser"
    options += " --LabApp.extension_manager=readonly --LabApp.news_url=None"
    options += " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options.split()],
        cwd=home,
        env=os.environ
        | dict.fromkeys((*places, "PYTHONPATH"), str(own))
        | {"JUPYTER_TOKEN": token},
    )
    try:
        while not (started := [p for p in own.glob("jpserver-*.json") if p.stat().st_size]):
            assert server.poll() is None
            time.sleep(0.2)
        page = browser.new_page(viewport={"width": 1200, "height": 1100})
        page.set_default_timeout(120_000)
        page.goto(f"{json.loads(started[0].read_text())['url']}lab?token={token}")
        page.locator(".jp-Launcher").wait_for()
        yield page
    finally:
        server.terminate()
        server.wait()


def command(page, name, **arguments):
    page.evaluate(
        "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
    )


def type_over(page, old, new):
    cell = page.locator(".jp-Cell", has_text=old)
    if cell.locator(".jp-MarkdownOutput").is_visible():
        cell.locator(".jp-MarkdownOutput").dblclick()
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(new)


def open_notebook(page, path):
    command(page, "docmanager:open", path=path)
    page.wait_for_function(
        "jupyterapp.shell.currentWidget.sessionContext?.session?.kernel?.status == 'idle'"
    )
