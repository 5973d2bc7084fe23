"""Label files, fitting and evaluation."""
