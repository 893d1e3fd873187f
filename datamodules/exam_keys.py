"""The `data` settings that shape validation and test. They are in a file of their own, which needs no torch."""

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
