"""Telling clients what has happened, as the Standard Webhooks specification describes."""
