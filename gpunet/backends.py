"""The backend registry, as users of gpunet see it."""

from gpunet_backends import available_backends, get_backend, register_backend

__all__ = ["available_backends", "get_backend", "register_backend"]
