"""Figures of merit, on torchmetrics."""
