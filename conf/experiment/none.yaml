# @package _global_
# Takes the place of an experiment that a search has chosen.
