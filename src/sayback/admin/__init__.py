"""Looking after a home: importing, training, compaction, backups, background jobs and the report."""
