"""Titles: the jobs of one film, its reviewers' verdicts, and what each policy decides."""
