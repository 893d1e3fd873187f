from sweeps.settings import Settings
from sweeps.workers.pool import Pool
from sweeps.workers.processes import ProcessPool
from sweeps.workers.ray_actors import RayPool


def open_pool(settings: Settings, module: str, use_gpus: bool) -> Pool:
    """The workers that `settings` ask for. Each begins by importing `module`.

    Without `use_gpus`, this machine's GPUs have no say in how many there are.
    """
    return RayPool(settings, module) if settings.ray_address else ProcessPool(settings, module, use_gpus)
