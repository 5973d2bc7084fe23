"""All that the service keeps: a database, and files beside it."""
