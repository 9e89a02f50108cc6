"""Alembic's entry point. `database.prepare` hands it an open connection."""

from alembic import context

from blicketlab.server.storage.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
