"""Durable jobs: the queue, workers, sources, webhooks and storage."""
