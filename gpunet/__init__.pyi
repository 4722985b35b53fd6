from .backends import available_backends as available_backends
from .backends import get_backend as get_backend
from .backends import register_backend as register_backend
from .network import Network as Network
from .readers import read_network as read_network
