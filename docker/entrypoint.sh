# Starts gpunet, or Dask, as any user and with any home.
set -eu

# Apptainer passes on the host's variables. Those of its Python would displace the image's
# packages, and a batch system's TMPDIR is often not mounted inside.
if [ -n "${APPTAINER_CONTAINER:-}${SINGULARITY_CONTAINER:-}" ]; then
    unset PYTHONHOME PYTHONPATH
fi
[ -w "${TMPDIR:-}" ] || unset TMPDIR

# Numba, CuPy, the CUDA driver and Matplotlib all keep caches under the home. Caches hold code,
# so a stand-in must be private: under Apptainer, /tmp is shared with the machine's other users.
if [ ! -w "${HOME:-}" ]; then
    HOME="${TMPDIR:-/tmp}/gpunet-$(id -u)"
    mkdir -m 700 "$HOME" 2>/dev/null || true
    if [ -L "$HOME" ] || [ ! -O "$HOME" ]; then
        HOME=$(mktemp -d) || {
            echo "gpunet: there is nowhere to keep kernels: mount a writable /tmp" >&2
            exit 2
        }
    fi
    export HOME XDG_CACHE_HOME="$HOME/.cache" XDG_CONFIG_HOME="$HOME/.config"
fi
export USER="${USER:-gpunet}" # a user id need not have a name

case "${1:-}" in
dask | gpunet | python | sh) exec "$@" ;;
*) exec gpunet "$@" ;;
esac
