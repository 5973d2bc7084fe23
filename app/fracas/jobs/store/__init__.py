"""The jobs table. Each change holds the job's row, so a job ends exactly once whoever races for it."""

from fracas.jobs.store.attempts import Attempts, DisplacedError
from fracas.jobs.store.deletions import Deletions
from fracas.jobs.store.jobs import JobStore

__all__ = ["Attempts", "Deletions", "DisplacedError", "JobStore"]
