"""Run by Alembic, inside the transaction that `migrating` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="fracas_migrations")
context.run_migrations()
