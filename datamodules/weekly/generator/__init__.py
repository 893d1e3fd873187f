"""Tampering drawn at random from broad families, so that no two thieves steal alike."""
