from .estimates import estimate as estimate
from .results import collect as collect
from .running import run as run
from .running import run_shard as run_shard
