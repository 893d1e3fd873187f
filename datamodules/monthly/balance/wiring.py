"""Which area really feeds each customer.

A customer filed under the wrong area leaves their daily ups and downs in two balances: subtracted from the loss of
the area that bills them, and added to the loss of the one that feeds them.
"""

import numpy as np

from datamodules.monthly.balance.area_meters import AreaMeters
from datamodules.monthly.balance.readings import Readings

ROUNDS = 6
TEMPER = 0.75  # days are not quite independent
DISTANCES = (1, 2, 4, 11)  # between areas in the order of their ids, where each band of distance starts
PRIOR_SHARE, PRIOR_CUSTOMERS = 0.02, 100  # of customers misfiled, and what that guess is worth


class Wiring:
    """`chance` is [customers, areas]. Fitting it also refits `meters` to it.

    How many customers are misfiled, and whether mostly to areas with nearby ids, is learned from the same data.
    """

    def __init__(self, readings: Readings, meters: AreaMeters, filed: np.ndarray) -> None:
        areas, at_home = np.arange(len(meters.metered)), (np.arange(len(filed)), filed)
        band = np.digitize(np.abs(areas - areas[:, None]), DISTANCES)  # 0: the area itself
        bands = np.eye(len(DISTANCES) + 1, dtype=np.float32)[band]  # [filed, true, bands]
        guess = np.r_[1 - PRIOR_SHARE, np.full(len(DISTANCES), PRIOR_SHARE / len(DISTANCES))]
        members = (filed == areas[:, None]).astype(np.float32)
        shares, wobble, squares = guess, readings.wobble.T, np.square(readings.wobble.T)

        self.chance = members.T.copy()
        latest = self.chance
        for done in range(ROUNDS if meters.metered.any() else 0):
            meters.fit(readings.kwh @ (self.chance - members.T))
            # The log likelihood of each balance with this customer on the area's line, against without them.
            evidence = wobble @ (meters.weight * meters.wobble) + (self.chance - 0.5) * (squares @ meters.weight)
            prior = (shares / np.maximum(bands.sum(1), 1))[areas[:, None], band].astype(np.float32)
            odds = TEMPER * evidence + np.log(prior)[filed]
            odds = np.exp((odds - odds.max(1, keepdims=True)).clip(-60))
            latest = odds / odds.sum(1, keepdims=True)
            # Neighbours who vary together would overshoot if all moved at once.
            self.chance += (0.5 if done < ROUNDS - 2 else 0.7) * (latest - self.chance)
            counts = np.einsum("ft,ftb->b", (members * readings.present) @ self.chance, bands) + PRIOR_CUSTOMERS * guess
            shares = counts / counts.sum()
        meters.fit(readings.kwh @ (self.chance - members.T))

        self.at_home, self.likeliest = latest[at_home], self.chance.argmax(1)
        found = (self.chance.max(1) > 0.5) & meters.metered[self.likeliest]
        self.area = np.where(found, self.likeliest, filed)
        self.certainty = self.chance[at_home[0], self.area]
