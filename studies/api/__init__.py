"""The researcher's API."""
