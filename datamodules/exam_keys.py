"""The `data` settings that shape the exam. Apart from the DataModules, so that asking costs no torch."""

EXAM_SETTINGS = (
    "path",
    "read",
    "until",
    "simulator",
    "split",
    "test_share",
    "val_share",
    "folds",
    "repeats",
    "exam",
)
