"""Text as numbers. A model keeps digests, not the texts, which may say who a customer is."""

import hashlib

import numpy as np
import pandas as pd


def digest(text: str) -> str:
    return hashlib.blake2s(text.encode(), digest_size=5).hexdigest()


def category_shares(texts: pd.Series, fewest: int = 1) -> dict[str, float]:
    """The share of the customers that have each text, commonest first."""
    counts = texts.value_counts()
    return {digest(text): count / len(texts) for text, count in counts[counts >= fewest].items()}


def encoded_category(texts: pd.Series, shares: dict[str, float], flags: int = 0) -> np.ndarray:
    """[customers, 1 + flags]: the text's share, so that an unseen one is the rarest, and flags for the commonest."""
    codes, distinct = pd.factorize(texts)
    place = np.append(pd.Index(list(shares)).get_indexer(list(map(digest, distinct))), -1)[codes]
    return np.column_stack([np.array([*shares.values(), 0])[place], place[:, None] == np.arange(len(shares))[:flags]])
