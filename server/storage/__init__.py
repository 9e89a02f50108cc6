"""The database. Its functions take a connection, and leave the transaction to the caller."""
