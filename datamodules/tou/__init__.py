"""The time-of-use task: monthly registers, and the cause of their jumps."""
