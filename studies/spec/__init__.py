"""The one schema of a study, whatever it comes from."""

from studies.spec.study import StudySpec

__all__ = ["StudySpec"]
