#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image. Everything goes under
# /opt/ottermark, where the user that runs students' code can read it. The system's own python3,
# which Gradescope's harness needs, is used only to fetch uv.
set -euo pipefail
umask 022

source=$(cd "$(dirname "$0")" && pwd)
home=/opt/ottermark

if ! python3 -m pip --version >/dev/null 2>&1 || ! ldconfig -p | grep libseccomp >/dev/null; then
    if command -v apt-get >/dev/null; then
        export DEBIAN_FRONTEND=noninteractive
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends ca-certificates libseccomp2 python3-pip
    else
        dnf install -y -q libseccomp python3-pip
    fi
fi

python3 -m pip install --quiet --no-cache-dir --upgrade --target "$home/uv" uv==0.14.0
uv=("$home/uv/bin/uv" --no-cache --no-config)

# uv downloads this version of Python unless the image has it.
UV_PYTHON_INSTALL_DIR="$home/python" "${uv[@]}" venv --clear --python @PYTHON@ "$home/env"
python="$home/env/bin/python"
"${uv[@]}" pip install --python "$python" --compile-bytecode -r "$source/requirements.txt"

# The framework is the bundle's own copy, never a package of the same name from an index.
libraries=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cp -R --no-preserve=mode "$source/framework/ottermark" "$libraries/"
"$python" -m compileall -q "$libraries/ottermark"

# Grade the blank handout: a broken image fails now, and caches are filled before any student waits.
"$python" -P -m ottermark.gradescope --rehearse "$source"
