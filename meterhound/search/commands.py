"""The commands that a search prints."""

import shlex
import sys


def train_command(arguments: list[str]) -> str:
    """Spelt as the user started this search."""
    program = ["python", sys.argv[0]] if sys.argv[0].endswith("train.py") else ["meterhound", "train"]
    return " ".join(map(shell_word, [*program, *arguments]))


def shell_word(word: str) -> str:
    """Hydra's own single quotes read far better inside double ones."""
    return f'"{word}"' if "'" in word and set(word).isdisjoint('"$`\\!') else shlex.quote(word)
