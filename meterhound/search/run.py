"""One search, from its checks to its report."""

import shlex
from pathlib import Path

from meterhound.search import checks
from meterhound.search.commands import train_command
from meterhound.search.jobs import DescribeExam
from meterhound.search.plan import Plan
from meterhound.search.resume import keep_settings, keep_space, record_settings
from meterhound.search.winner import choose_winner
from sweeps.passwords import without_password
from sweeps.request import SweepRequest
from sweeps.search import Search
from sweeps.space import Space
from sweeps.study import open_study
from sweeps.workers.pool import Pool


def run_search(request: SweepRequest, pool: Pool, experiment: str) -> None:
    plan, space, storage = Plan(request, experiment), Space(request), request.settings.storage
    checks.check_request(plan, space)
    checks.check_folder(plan.folder)
    with open_study(plan.folder, request.settings, plan.objectives) as study:
        keep_settings(study, request)
        keep_space(study, space)
        plan = Plan(request, experiment)  # with the settings that the study keeps
        plan.take_exam(pool.prepare(DescribeExam(experiment, plan.config, plan.folder)))
        fingerprints = {
            "the files' fingerprint": plan.exam["files"],
            "the exam's fingerprint": plan.exam["fingerprint"],
        }
        study.require_same("data", fingerprints)
        checks.check_metrics(plan)
        record_settings(study, request)
        study.set_metric_names(list(plan.objectives))

        data = "simulated data" if plan.exam["simulated"] else "your data"
        print(f"Searching for the best {' and '.join(plan.objectives)} on {data}, {pool.size} at a time.")
        hint = " (and the password in PGPASSWORD)" if storage and without_password(storage) != storage else ""
        print(f"To resume{hint}: {train_command(request.resume_arguments())}", flush=True)
        if request.settings.timeout:
            print("Making and testing best/ comes after the timeout, and takes about as long as one trial at most.")
        if warning := checks.few_positives_warning(plan.exam):
            print(warning, flush=True)
        search = Search(study, space, pool, plan.job, plan.objectives, plan.watched, plan.scouted)
        search.run(plan.last_start, plan.deadline)
        winner = choose_winner(study, plan, pool)

        # Plotting libraries would have held up the first trial.
        from meterhound.search.report import verdict, write_report
        from meterhound.search.summary import log_summary

        write_report(study, plan, winner)
        print(*verdict(study, plan, winner), sep="\n")
        print(f"Model:  {plan.folder / 'best'}\nReport: {plan.folder / 'report.html'}\nRepeat: {winner.command}")
        logger = plan.logger("summary", "summary")
        if logger["kind"] == "wandb":
            log_summary(study, plan, winner)
            if not logger["online"] and logger.get("mode") != "disabled":
                print(f"Upload: wandb sync {shlex.quote(str(Path(logger['dir']) / 'wandb'))}/offline-run-*")
