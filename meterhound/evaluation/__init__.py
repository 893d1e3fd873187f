"""Metrics over a split, their intervals, calibration, tiers and the leaderboard."""
