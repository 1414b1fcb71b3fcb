#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image. Everything goes under
# /opt/ottermark, where the user that runs students' code can read it. The system's own python3,
# which Gradescope's harness needs, is used only to fetch uv.
set -euo pipefail
umask 022

source=$(cd "$(dirname "$0")" && pwd)
home=/opt/ottermark
export UV_PYTHON_INSTALL_DIR="$home/python" XDG_CACHE_HOME="$home/cache"

missing=()
python3 -m pip --version >/dev/null 2>&1 || missing+=(python3-pip ca-certificates)
ldconfig -p | grep libseccomp >/dev/null || missing+=(libseccomp2)
if grep -q ' @ git+' "$source/requirements.txt" "$source/constraints.txt"; then
    command -v git >/dev/null || missing+=(git)
fi
if ((${#missing[@]})); then
    if command -v apt-get >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    else
        dnf install -y -q "${missing[@]/libseccomp2/libseccomp}"
    fi
fi

python3 -m pip install --quiet --no-cache-dir --upgrade --target "$home/uv" uv==0.14.0
uv=("$home/uv/bin/uv" --no-cache --no-config)

# A Python that the image happens to have may lie where only root can read it. Every run starts
# from the image afresh, so whatever is not compiled now would be compiled in each.
"${uv[@]}" python install --no-bin --compile-bytecode @PYTHON@
"${uv[@]}" venv --clear --managed-python --python @PYTHON@ "$home/env"
python="$home/env/bin/python"
"${uv[@]}" --directory "$source" pip install --python "$python" --compile-bytecode \
    --requirements requirements.txt --constraints constraints.txt --excludes excluded.txt
rm -r "$home/uv"

# The framework is the bundle's own copy, never a package of the same name from an index.
libraries=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cp -R --no-preserve=mode "$source/framework/ottermark" "$libraries/"
"$python" -m compileall -q "$libraries/ottermark"
if [[ -d $source/solutions ]]; then
    "$python" -m compileall -qq "$source/solutions" || true
fi

# Grade the solution: a broken image fails now, and caches are filled before any student waits.
"$python" -I -m ottermark.gradescope --rehearse "$source"
