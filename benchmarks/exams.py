"""The exams, and the models for each: what results.py grades and tune.py searches."""

from dataclasses import dataclass, field

CUT_OFF = "2013-09-30"
MONTHLY = f"data=fujian_monthly data.until={CUT_OFF} data.test_share=0"
SMALL_TREES = "model.trees=200 model.learning_rate=0.03 model.num_leaves=15 model.feature_fraction=0.3"


@dataclass(frozen=True)
class Exam:
    trained_on: str
    scored_on: str | None  # None: the metrics come from folds
    data: str
    final: str  # for the graded runs alone
    objective: str  # of its searches
    models: dict[str, str]
    also_scored_on: dict[str, str] = field(default_factory=dict)  # other exams for the same model: name and folder


def by_name(*names):
    return {name: f"model={name}" for name in names}


EXAMS = {
    "weekly": Exam(
        "london",
        "london_tampered",
        "data=cer_weekly",
        "",
        "dr_at_fpr",
        {
            "best_weekly": "experiment=best_weekly",
            **by_name("lstm_wnn", "lightgbm", "wide_deep", "svm", "hierarchical_nn"),
            "os_elm, RBF": "model=os_elm model.activation=rbf",
            "os_elm, sigmoid": "model=os_elm model.activation=sigmoid",
            **by_name("decision_tree", "fuzzy"),
        },
        {"unfamiliar": "london_unfamiliar"},
    ),
    "monthly": Exam(
        "district",
        "district",
        MONTHLY,
        "",
        "auroc",  # catches are too few for Top-N to tell trials apart
        {
            "best_monthly": "experiment=best_monthly",
            "best_monthly, 20 cases": "experiment=best_monthly",
            **by_name("lenet_dnn", "lightgbm", "wide_deep"),
            **{f"{name}, untuned": f"model={name}" for name in ("lightgbm", "wide_deep")},
        },
    ),
    "rough": Exam(
        "rough_district",
        "rough_district",
        MONTHLY,
        "",
        "auroc",
        {"best_monthly": "experiment=best_monthly", **by_name("lenet_dnn", "lightgbm")},
    ),
    "tou": Exam(
        "tou",
        "tou_unlabelled",
        "data=tou_diff data.test_share=0",
        "",
        "macro_f1",
        {
            "best_tou": "experiment=best_tou",
            **by_name("multi_column"),
            "lightgbm": "model=lightgbm data.injection.copies=0",
        },
    ),
    "labelled": Exam(
        "sgcc_26_days",
        None,
        "data=labelled",
        "data.folds=5",
        "auroc",
        {
            "best_labelled": "experiment=best_labelled",
            **by_name("lightgbm", "wide_deep"),
            "lightgbm, small trees": f"model=lightgbm {SMALL_TREES}",
            "wide_deep, untuned": "model=wide_deep",
        },
    ),
}
