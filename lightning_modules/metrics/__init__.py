"""Metrics, on torchmetrics."""
