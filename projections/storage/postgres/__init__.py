"""The read models in PostgreSQL. The queries are those of the modules above, and all that differs is in here."""
