class SweepError(Exception):
    """The sweep cannot go on. The message is one line that names the cause and the way out."""


class TrialPruned(Exception):
    """Ends a trial that the pruner has given up on. Unlike Optuna's own, it costs a worker no import."""


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split())
