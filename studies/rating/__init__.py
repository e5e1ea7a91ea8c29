"""A rater's visit: joining, trials, answers and leaving."""
