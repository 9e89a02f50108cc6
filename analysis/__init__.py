"""Reading tables, presenting results, statistics, the export and the report."""
