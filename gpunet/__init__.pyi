from .backends import available_backends as available_backends
from .backends import get_backend as get_backend
from .backends import register_backend as register_backend
