#!/bin/sh
# Rewrites requirements.txt from pyproject.toml, with every extra but `train`. It needs uv.
# Versions that still fit are kept; `deploy/pin.sh --upgrade` moves them all on.
set -eu
cd "$(dirname "$0")/.."
# shellcheck disable=SC2046  # one word for each extra
uv pip compile pyproject.toml --quiet --output-file deploy/requirements.txt \
    $(sed -n '/^\[project.optional-dependencies\]/,/^$/s/^\([a-z0-9]*\) = .*/--extra=\1/p' pyproject.toml |
        grep -vx -- --extra=train) \
    --python-version 3.11 --python-platform aarch64-manylinux_2_36 \
    --only-binary :all: --no-binary systemd-python \
    --no-annotate --custom-compile-command deploy/pin.sh "$@"
