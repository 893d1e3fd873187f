"""Plain Optuna in two one-thread processes: TPE after six trials, a median pruner, and the smallest model first."""

import multiprocessing

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from peer_trial import JOB, run_trial

PROCESSES = 2


def open_study(process=0):
    return optuna.create_study(
        study_name="peer",
        storage=JournalStorage(JournalFileBackend("journal.log")),
        direction="maximize",
        sampler=optuna.samplers.TPESampler(n_startup_trials=6, seed=PROCESSES * JOB["config"]["seed"] + process),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
        load_if_exists=True,
    )


def objective(trial):
    def report(epoch, value):
        trial.report(value, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned

    values = {}
    for name, (kind, *bounds) in JOB["space"].items():
        key, _, item = name.rpartition(".")
        if item.isdigit() and int(item) >= values[f"{key}.length"]:
            continue
        if kind == "choice":
            values[name] = trial.suggest_categorical(name, bounds)
        else:
            values[name] = trial.suggest_float(name, *bounds, log=kind == "log")
    return run_trial(values, report)


def work(process):
    open_study(process).optimize(objective, catch=FloatingPointError)


if __name__ == "__main__":
    open_study().enqueue_trial(JOB["smallest"])
    for number in range(PROCESSES):
        multiprocessing.Process(target=work, args=[number]).start()
